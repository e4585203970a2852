/* Gradients too small for fp16, which become zeros. */
#include "reports/warnings/warnings.h"

#define LEAST_STEPS 3

/* Other backward ops write zeros by design, as those of ReLU, pooling and indexing do. */
static bool is_dense(const nt_op *op)
{
    static const char *const stems[] = {
        "*softmax_backward_data", "mse_loss_backward", "*_norm_backward", "gelu_backward",
        "silu_backward",          "sigmoid_backward",  "tanh_backward"};
    return nt_op_is(op, NT_OPS(COPY) | NT_OPS(MULTIPLY) | NT_OPS(PRODUCT) | NT_OPS(DIVIDE)) ||
           NT_MATCHES(op->site->stem, stems);
}

/* A mask, or a term whose coefficient is zero. */
static bool was_asked_for_zeros(const nt_op *op)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (input->access == NT_READ && !nt_format_is_float(input->format))
            return true;
    }
    const nt_scalar *factor = nt_op_scalar(op, "other");
    return factor && !factor->text && factor->value == 0;
}

/* Terms that cancel leave only zeros too, but from factors of an ordinary size. */
static bool is_too_small(const nt_op *op, const nt_operand *output)
{
    if (output->after->stats.subnormals || nt_op_is(op, NT_OPS(DIVIDE)))
        return true;
    double product = 1;
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (input->access == NT_READ && input->before)
            product *= nt_scan_magnitude(input->before);
    }
    const nt_scalar *factor = nt_op_scalar(op, "other");
    return product * (factor ? fabs(factor->value) : 1) < nt_format_min_normal(NT_FP16);
}

static const char *remedy_for(const nt_op *op)
{
    const nt_step *step = nt_process_step(op->process, nt_op_moment(op).step);
    if (step && step->facts.loss_scale > 0)
        return "raise the loss scale, or run this part of the model in fp32";
    return "scale the loss, as torch.amp.GradScaler does, or run this part of the model in fp32";
}

void nt_warn_of_flushed_gradients(nt_findings *findings, const nt_site_tally *tally)
{
    nt_pool lost = nt_tally_lost_tail(tally);
    if (lost.steps < LEAST_STEPS)
        return;
    const nt_op *op = lost.first->op;
    bool is_rare = 2 * (int64_t)lost.steps <= lost.last_step - nt_op_moment(op).step;
    if (is_rare || !is_dense(op) || was_asked_for_zeros(op) ||
        !is_too_small(op, lost.first->output))
        return;

    nt_diagnosis diagnosis = {
        .cause = NT_UNDERFLOW,
        .deed = nt_say("flushed %s of its fp16 gradients to zero", nt_say_share_lost(&lost).text),
        .evidence = nt_say("in %s its inputs were mostly not zero, and its results were too small "
                           "for fp16, whose least value is %s",
                           nt_say_counted(lost.steps, "step").text,
                           nt_say_number(nt_format_min_subnormal(NT_FP16)).text),
        .remedy = nt_say("%s", remedy_for(op)),
    };
    nt_warn_of_pool(findings, &lost, NT_WEIGHT_FLUSHED_GRADIENTS, &diagnosis);
}
