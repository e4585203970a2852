/* Says, beside a file that can no longer be written, why not and how many ops its process ran.
 * The mark is an empty file, and all is in its name, since a full disk still takes a name. */
#ifndef NT_LOSS_MARK_H
#define NT_LOSS_MARK_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#define NT_STALLED 0 /* in place of an errno value: a write never returned */

typedef struct {
    char path[PATH_MAX + 192]; /* empty until it is made */
} nt_loss_mark;

/* Makes the mark or brings it up to date. It never makes a folder: the program may have removed
 * that in order to make it again itself. */
bool nt_loss_mark_set(nt_loss_mark *mark, const char *file, int error, uint64_t ops);

/* Marks a file as stalled, and waits only briefly, since the mark's disk is the same. */
void nt_loss_mark_stall(const char *file, uint64_t ops);

#endif
