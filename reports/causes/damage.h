/* Sums up what a finding did to the tensors that last, once the trace has ended. */
#ifndef NT_DAMAGE_H
#define NT_DAMAGE_H

#include "reports/replay/findings.h"

typedef struct {
    uint64_t by_role[NT_ROLE_COUNT]; /* how many of the finding's `damaged` have each role */
    const char *example;             /* the first weight among them, else the first; may be NULL */
    bool is_spared;                  /* the process trained, and none of its tensors was damaged */

    /* The last step that left every lasting tensor finite, or -1; and the program's number for it,
     * if that differs. */
    int64_t last_finite_step, last_finite_number;
} nt_damage;

nt_damage nt_damage_of(const nt_finding *finding);

#endif
