/* Carries out a plan once, and says what came of it. */
#ifndef NT_CLI_BISECT_ATTEMPT_H
#define NT_CLI_BISECT_ATTEMPT_H

#include "cli/bisect/plan.h"
#include "cli/run/child.h"

/* What stays the same from run to run. */
struct job {
    char *const *command;
    const char *resume;    /* or NULL */
    double deadline;       /* on the monotonic clock; infinite if there is none */
    bool any_step;         /* a failure may come later than it did before */
    struct child *signals; /* after child_hold_signals() */
};

enum outcome {
    FAILED, /* with a fault or a crash */
    PASSED,
    UNTESTED,
};

struct attempt {
    enum outcome outcome;
    char *folder; /* of its trace; NULL if it did not start */
    nt_lead lead; /* if it failed */
    char *why;    /* if it is untested */
};

/* Its strings last until we exit. A signal that was meant to end us does so. */
struct attempt attempt_run(const struct job *job, const struct plan *plan, const char *folder);

#endif
