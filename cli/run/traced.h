/* One run of a program under the tracer, with its trace followed as it grows. */
#ifndef NT_CLI_RUN_TRACED_H
#define NT_CLI_RUN_TRACED_H

#include "cli/run/child.h"
#include "cli/run/sharing.h"
#include "reports/reports.h"

struct traced {
    char *const *command;
    char *program; /* the file that the command names */
    struct trace_folder folder;
    struct child child;
    nt_report *report; /* NULL once the trace has proved unreadable */
    bool stopped;
    struct shared_job
        job;     /* set it before the start, to share the folder with the job's other runs */
    bool joined; /* another run leads, so this one has no log and no report */
};

/* Needs shim_preload() and child_hold_signals() first. The tracer takes its options from our
 * environment. Returns 0 once the program runs; or else says why not, and gives an exit status. */
int traced_start(struct traced *run, char *const *command, const char *folder, bool stoppable);

/* Waits a moment, and reads what has been written. Returns whether that shows a fault. */
bool traced_follow(struct traced *run);

void traced_stop(struct traced *run);

/* Once the program has ended, records how. A job's other processes get a moment to end too. */
void traced_record_exit(struct traced *run);

/* Finishes the report, which the caller then closes. */
void traced_finish(struct traced *run);

#endif
