/* Which values are a loss scaler's business. */
#include "reports/replay/ranges.h"
#include "reports/replay/symptoms.h"

#define LEAST_USUAL_SCALE 128

static bool is_like_a_scale(double factor)
{
    int exponent;
    return factor >= LEAST_USUAL_SCALE && frexp(factor, &exponent) == 0.5;
}

bool nt_scales_the_loss(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    const nt_scan *output = origin->operand->after;
    if (!nt_op_is(op, NT_OPS(MULTIPLY)) || op->site->in_module || origin->kind == NT_NAN ||
        !output || output->stats.elements != 1)
        return false;
    nt_factors factors = nt_largest_factors(op);
    return is_like_a_scale(factors.magnitudes[0]) || is_like_a_scale(factors.magnitudes[1]);
}

bool nt_follows_the_loss(const nt_origin *origin)
{
    nt_phase phase = origin->op->phase;
    return phase == NT_BACKWARD || phase == NT_OPTIMIZER || nt_scales_the_loss(origin);
}

/* An op that is made of many may overflow inside, and show little sign of it. */
static bool may_hide_overflow(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    const nt_operand *largest = nt_largest_input(op, NULL);
    if (!largest ||
        !nt_op_is(op, NT_OPS(OPAQUE) | NT_OPS(ATTENTION) | NT_OPS(NORMALIZE) | NT_OPS(PRODUCT)))
        return false;
    bool has_fp16 = false;
    for (size_t i = 0; i < op->operands.count; i++)
        has_fp16 |= op->operands.items[i].format == NT_FP16;
    return nt_is_near_limit(nt_scan_magnitude(largest->before), largest->format) ||
           (has_fp16 && origin->operand->born & NT_INFS);
}

bool nt_scale_may_cure(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    if (op->site->source != NT_ATEN || nt_origin_is_unseen(origin))
        return true;
    if (!nt_follows_the_loss(origin))
        return false;
    nt_cause cause = nt_diagnose(origin).cause;
    return nt_cause_is_overflow(cause) || cause == NT_UNKNOWN_CAUSE || may_hide_overflow(origin);
}

bool nt_left_weights_alone(const nt_process *process, const nt_step *step)
{
    return step->facts.found_inf || (process->knows_parameters && !step->updated);
}

/* A program that has never been seen to update or scale is only after its gradients. */
bool nt_scaler_dealt_with(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    const nt_step *step = nt_process_step(op->process, nt_op_moment(op).step);
    if (op->site->source != NT_ATEN || !step || !nt_left_weights_alone(op->process, step) ||
        !nt_follows_the_loss(origin))
        return false;
    bool is_only_step = op->process->last_ended == 0 && isnan(step->facts.loss_scale);
    return !is_only_step || nt_scale_may_cure(origin);
}
