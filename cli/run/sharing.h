/* One folder for all the runs of a job. The first to come leads: it alone clears the folder,
 * follows the trace and reports. */
#ifndef NT_CLI_RUN_SHARING_H
#define NT_CLI_RUN_SHARING_H

#include "cli/run/folder.h"
#include "cli/run/job.h"

enum share {
    SHARE_LEADS,  /* the folder is claimed */
    SHARE_JOINED, /* only the folder's name and path are set */
    SHARE_FAILED, /* and the reason has been said */
};

enum share share_folder(struct trace_folder *folder, const char *name,
                        const struct shared_job *job);

/* The leader's invitation to the others, after its `run` record. */
bool share_announce(int log, const struct shared_job *job);

#endif
