/* The inside of a report, for the renderers. */
#ifndef NT_REPORT_H
#define NT_REPORT_H

#include "reports/replay/findings.h"
#include "reports/review.h"

/* Something that the trace lacks. */
typedef struct {
    char *text;
    bool hides_faults; /* so the run cannot be called clean */
} nt_gap;

struct nt_report {
    nt_trace *trace;
    nt_findings found;
    nt_review review;
    NT_LIST(nt_gap) gaps; /* once finished */
    unsigned fail_on;     /* as for nt_verdict_fails() */
    bool finished;
};

/* A report of one process alone. */
nt_report *nt_report_open_file(const char *path);

/* Why nothing was checked, and what to do about it. */
nt_phrase nt_report_why_unobserved(const nt_report *report);
nt_phrase nt_report_unobserved_remedy(const nt_report *report);

/* The sites with unchecked ops, one for each name, the most frequent first. Free `items`. */
typedef struct {
    const char *name;
    uint64_t count;
} nt_tally;

typedef NT_LIST(nt_tally) nt_tallies;

nt_tallies nt_report_unchecked(const nt_report *report);

void nt_report_find_gaps(nt_report *report);
void nt_report_find_mishaps(nt_report *report);
void nt_report_add_gap(nt_report *report, bool hides_faults, nt_phrase what); /* once */

/* How the steps of the leading process were told; NULL if they were not. */
const nt_numbering *nt_report_numbering(const nt_report *report);

/* That of the first finding, else the one with the most ops; NULL if there is none. */
nt_process *nt_report_leading_process(const nt_report *report);

#endif
