/* The user's checkpoints, and the command that resumes from one. */
#include "cli/bisect/checkpoints.h"

#include "cli/options.h"

#include <ctype.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>

static bool read_last_number(const char *path, int64_t *number)
{
    char *copy = formatted("%s", path);
    bool found = false;
    for (const char *at = basename(copy); *at;) {
        if (isdigit((unsigned char)*at) && read_number(&at, number))
            found = true;
        else
            at++;
    }
    free(copy);
    return found;
}

static int compare_steps(const void *left, const void *right)
{
    const struct checkpoint *a = left;
    const struct checkpoint *b = right;
    return (a->step > b->step) - (a->step < b->step);
}

struct checkpoints checkpoints_find(const char *pattern)
{
    struct checkpoints found = {0};
    glob_t matches;
    if (glob(pattern, GLOB_TILDE | GLOB_BRACE, NULL, &matches) != 0)
        return found;

    found.items = allocated(calloc(matches.gl_pathc, sizeof *found.items));
    for (size_t i = 0; i < matches.gl_pathc; i++) {
        struct checkpoint *next = &found.items[found.count];
        if (read_last_number(matches.gl_pathv[i], &next->step)) {
            next->path = formatted("%s", matches.gl_pathv[i]);
            found.count++;
        }
    }
    globfree(&matches);
    qsort(found.items, found.count, sizeof *found.items, compare_steps);
    return found;
}

/* A checkpoint with the step's own number is too late for a trainer that counts from 1. */
const struct checkpoint *checkpoint_before(const struct checkpoints *checkpoints, int64_t step,
                                           size_t skipped)
{
    size_t earlier = 0;
    while (earlier < checkpoints->count && checkpoints->items[earlier].step < step)
        earlier++;
    return earlier > skipped ? &checkpoints->items[earlier - 1 - skipped] : NULL;
}

char *resume_script(const char *resume)
{
    const char *place = strstr(resume, CHECKPOINT_PLACE);
    if (!place)
        return formatted("%s", resume);
    char *rest = resume_script(place + strlen(CHECKPOINT_PLACE));
    char *script = formatted("%.*s\"$1\"%s", (int)(place - resume), resume, rest);
    free(rest);
    return script;
}
