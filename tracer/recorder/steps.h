/* Divides the ops into steps, keeps those of the current one, and sums each step up. */
#ifndef NT_STEPS_H
#define NT_STEPS_H

#include "tracer/recorder/facts.h"
#include "tracer/recorder/history.h"
#include "tracer/recorder/loop.h"
#include "tracer/recorder/range_log.h"

/* Each overrides those before it. */
typedef enum {
    NT_STEPS_UNKNOWN,
    NT_STEPS_INFERRED,
    NT_STEPS_BY_PYTORCH,
    NT_STEPS_MARKED,
    NT_STEPS_BY_KERNEL,
} nt_step_source;

/* What is known of the current step. */
typedef struct {
    uint64_t first_op, ops;
    int64_t number;
    nt_loss loss;
    bool numbered, past_loss, updated, partly_written;
} nt_step;

typedef struct {
    nt_file *file;
    nt_history *history;
    const nt_settings *settings;
    const char *glob; /* or NULL */

    nt_step_source source;
    uint64_t index; /* 0 in set-up too */
    uint64_t next_op;
    uint64_t first_buffer; /* of the step, if it was marked */
    bool loss_is_marked, has_framework;
    nt_facts facts;
    nt_range_log ranges;
    nt_step step;
    nt_ops window; /* the step's ops, or the latest of them; each holds a reference */
    size_t window_operands;
    NT_ARRAY(uint64_t) ways;

    nt_map glob_verdicts; /* by site */
    nt_loop_head head;
    uint64_t loop_first_op; /* where the inferred loop began */
    bool inferred_again;
} nt_steps;

/* Gives the op its id, step and phase. */
void nt_steps_enter(nt_steps *steps, nt_op *op);

void nt_steps_mark(nt_steps *steps, const nt_step_mark *mark);
void nt_steps_note_way(nt_steps *steps, uint64_t way);

/* Infers the steps now, if they are not yet known and can be. */
void nt_steps_settle(nt_steps *steps);

/* Ends the current step. */
void nt_steps_finish(nt_steps *steps);

static inline uint64_t nt_steps_begun(const nt_steps *steps)
{
    return steps->source == NT_STEPS_UNKNOWN ? 0 : steps->index + 1;
}

#endif
