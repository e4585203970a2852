/* The user's checkpoints, and the command that resumes from one. */
#ifndef NT_CLI_BISECT_CHECKPOINTS_H
#define NT_CLI_BISECT_CHECKPOINTS_H

#include <stddef.h>
#include <stdint.h>

/* What a resume command has in place of a checkpoint's path. */
#define CHECKPOINT_PLACE "{}"

struct checkpoint {
    char *path;
    int64_t step; /* the last number in its name: how many steps had been done */
};

struct checkpoints {
    struct checkpoint *items; /* the earliest first */
    size_t count;
};

/* Those that match the glob and have a number in their name. They last until we exit. */
struct checkpoints checkpoints_find(const char *pattern);

/* The latest from before `step`, after passing over `skipped` of them; NULL if there is none. */
const struct checkpoint *checkpoint_before(const struct checkpoints *checkpoints, int64_t step,
                                           size_t skipped);

/* `resume` as a script for `sh -c` that takes the path as its argument. The caller frees it. */
char *resume_script(const char *resume);

#endif
