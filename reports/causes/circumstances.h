/* What else the trace says of a finding: when it was, under what settings, and in which rows. */
#ifndef NT_CIRCUMSTANCES_H
#define NT_CIRCUMSTANCES_H

#include "reports/replay/findings.h"

nt_facts nt_finding_facts(const nt_finding *finding);
double nt_finding_time(const nt_finding *finding); /* 0 if unknown */

const char *nt_finding_exception(const nt_finding *finding); /* that it led to; may be NULL */
double nt_finding_growth_by_step(const nt_finding *finding); /* as nt_growth_by_step() */

/* The first and last rows of the batch that hold the origin's values. `of` is 0 if unknown. */
typedef struct {
    uint64_t first, last, of;
    bool all;
} nt_rows;

nt_rows nt_finding_rows(const nt_finding *finding);

/* Whether a trainer left the finding's loss out of its log. */
bool nt_log_hides(const nt_finding *finding);

#endif
