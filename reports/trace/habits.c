/* What a process was seen to do as a matter of course, so that no remedy tells it to. */
#include "reports/trace/habits.h"

#include <math.h>

#include "reports/trace/process.h"

void nt_learn_habits(const nt_op *op)
{
    nt_habits *habits = &op->process->habits;
    habits->trains |= op->phase == NT_BACKWARD;
    habits->accumulates |= op->micro_batch > 1;

    nt_point *latest = &op->site->latest;
    if (op->step > latest->step)
        *latest = (nt_point){.step = op->step};
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *output = &op->operands.items[i];
        if (op->step == latest->step && nt_format_is_float(output->format))
            latest->magnitude = fmax(latest->magnitude, nt_scan_magnitude(output->after));
        habits->clips |= output->role == NT_GRADIENT && output->access == NT_UPDATE &&
                         op->phase != NT_BACKWARD && nt_op_is(op, NT_OPS(MULTIPLY) | NT_OPS(CLAMP));
    }
}
