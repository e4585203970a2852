/* Whether this run is one of several that a launcher started, and so shares its folder. */
#ifndef NT_CLI_RUN_JOB_H
#define NT_CLI_RUN_JOB_H

#include <stdbool.h>

struct shared_job {
    char *name;     /* the same for all of them; NULL for a run on its own */
    long attempt;   /* how often the job has been restarted or requeued */
    bool is_unique; /* no other job has had that name */
};

struct shared_job job_find(char *const *command);

/* DeepSpeed's launcher passes few variables on to other hosts. If that is the command, this has it
 * pass on the tracer's too. Call it once they are all set. */
void job_reach_other_hosts(char *const *command);

#endif
