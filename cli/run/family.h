/* Finds the descendants of this process. */
#ifndef NT_CLI_RUN_FAMILY_H
#define NT_CLI_RUN_FAMILY_H

#include <stddef.h>
#include <sys/types.h>

struct process {
    pid_t pid;
    pid_t parent;
};

struct processes {
    struct process *items; /* the caller frees them */
    size_t count;
};

/* All our descendants but `strangers` and theirs, parents first. */
struct processes list_descendants(const struct processes *strangers);

#endif
