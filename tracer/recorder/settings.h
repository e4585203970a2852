/* What the environment says at the first op. */
#ifndef NT_SETTINGS_H
#define NT_SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char folder[PATH_MAX]; /* absolute, since the program may change directory */
    char step_on[1024];    /* a glob, or empty */
    bool has_steps;
    uint64_t first_step, last_step;
    bool has_first_number;
    uint64_t first_number; /* the program's own for step 0 */
    bool watches;
    uint64_t full_from; /* the program's number for the step at which watching ends */
} nt_settings;

/* Returns what is wrong with a variable, which is then ignored, or NULL. */
const char *nt_settings_read(nt_settings *settings);

/* Whether `--steps` takes in this step, by its index or by the program's `number` for it, if any.
 */
bool nt_settings_ask_for(const nt_settings *settings, uint64_t index, const int64_t *number);

#endif
