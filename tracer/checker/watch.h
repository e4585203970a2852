/* `--mode watch`: checks only the values in which a symptom would show, until one does.
 * The mode changes between steps, and is decided on the program's side, with no wait. */
#ifndef NT_WATCH_H
#define NT_WATCH_H

#include "tracer/core/op.h"
#include "tracer/recorder/settings.h"

/* `settings` must last. */
void nt_watch_start(const nt_settings *settings);

void nt_watch_begin_step(const nt_step_mark *mark);

/* Whether the current step is only watched. */
bool nt_watch_is_on(void);

/* Whether to scan this operand, whose role is settled. If not, the op is marked `unwatched`. */
bool nt_watch_admits(nt_op *op, const nt_operand *operand);

/* For the recorder: a watched op has shown a non-finite value, by a new way or a known one. */
void nt_watch_raise_alarm(bool is_new_way);

/* For the recorder, which alone knows where inferred steps begin. */
void nt_watch_give_up_on_steps(void);

#endif
