/* Chooses each run: where it starts, what it checks in full, and when it gives up. */
#ifndef NT_CLI_BISECT_PLAN_H
#define NT_CLI_BISECT_PLAN_H

#include "cli/bisect/checkpoints.h"
#include "reports/lead.h"

#define NO_STEP (-1)

struct plan {
    const struct checkpoint *checkpoint; /* NULL to start afresh */
    int64_t first_number;                /* of a fresh start's first step */
    int64_t full_from;                   /* NO_STEP to check every step in full */
    int64_t expected;                    /* the step at which the failure showed, or NO_STEP */
    int64_t lookback;                    /* how many steps before a failure to check in full */
    size_t retreats;                     /* from a checkpoint that already held the value */
    bool eager;
};

/* One run from the start, with every op checked. */
struct plan plan_from_nothing(int64_t lookback);

/* Aims the plan at a failure that an earlier trace shows. */
void plan_aim(struct plan *plan, const struct checkpoints *checkpoints, const nt_lead *lead);

/* Changes the plan, and says why, if another run could tell more of this failure. */
bool plan_refine(struct plan *plan, const struct checkpoints *checkpoints, const nt_lead *lead);

/* In words. The caller frees them. */
char *plan_describe(const struct plan *plan);

/* Sets the variables that the tracer and PyTorch read. */
void plan_pass_on(const struct plan *plan);

#endif
