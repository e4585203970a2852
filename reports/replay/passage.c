/* Which non-finite values an op can pass on: by its kind for an ATen op, else by likelihood. */
#include "reports/replay/passage.h"

#define MOVERS (NT_OPS(COPY) | NT_OPS(GATHER) | NT_OPS(SELECT) | NT_OPS(EXTREME) | NT_OPS(CLAMP))

typedef enum {
    EITHER_SIGN,
    SAME_SIGN,
    POSITIVE_ONLY, /* exp(-Inf) is 0, and log(-Inf) is NaN */
    NO_INF,        /* 1 / Inf is 0 */
} inf_passage;

/* What becomes of an Inf in an input. The first row that fits wins. */
static const struct {
    nt_op_kinds ops;
    const char *arg; /* NULL for any */
    inf_passage passage;
} passages[] = {
    {MOVERS | NT_OPS(SCATTER) | NT_OPS(COLLECTIVE), NULL, SAME_SIGN},
    {NT_OPS(REDUCE) | NT_OPS(SOFTMAX), NULL, SAME_SIGN},
    {NT_OPS(SUM) | NT_OPS(PRODUCT), "self", SAME_SIGN},
    {NT_OPS(PRODUCT), "bias", SAME_SIGN},
    {NT_OPS(SUM), "other", SAME_SIGN},
    {NT_OPS(EXP) | NT_OPS(LOG) | NT_OPS(ROOT), NULL, POSITIVE_ONLY},
    {NT_OPS(DIVIDE), "other", NO_INF},
    {NT_OPS(DIVIDE), "tensor2", NO_INF},
    {NT_OPS(ATTENTION), "attn_mask", NO_INF},
    {NT_OPS(ATTENTION), "attn_bias", NO_INF},
};

bool nt_op_only_moves(const nt_op *op)
{
    nt_source source = op->site->source;
    return source == NT_COPY || source == NT_MEMSET || source == NT_API ||
           nt_op_is(op, MOVERS | NT_OPS(COLLECTIVE));
}

static inf_passage passage_of(const nt_op *op, const nt_operand *input)
{
    const nt_scalar *alpha = nt_op_scalar(op, "alpha");
    if (alpha && alpha->value < 0)
        return EITHER_SIGN;
    for (size_t i = 0; i < NT_COUNT(passages); i++) {
        const char *arg = passages[i].arg;
        if (nt_op_is(op, passages[i].ops) && (!arg || strcmp(arg, input->arg) == 0))
            return passages[i].passage;
    }
    return EITHER_SIGN;
}

static uint64_t count_in(const nt_scan *scan, nt_kind kind)
{
    return scan ? scan->stats.non_finite[kind] : 0;
}

/* A mask that is all still there has not changed sign, so the Inf beside it is a birth. */
static bool is_mask_intact(const nt_lineage *output, const nt_lineage *input)
{
    return input->origin.intent != NT_UNWANTED && count_in(output->operand->after, input->kind) >=
                                                      count_in(input->operand->before, input->kind);
}

/* NaN that is made of masks alone is the op's own doing. */
static bool may_explain_in_aten(const nt_lineage *output, const nt_lineage *input)
{
    /* gloo may deliver its result before the call returns, and that then looks like an input. */
    if (nt_op_is(output->op, NT_OPS(COLLECTIVE)) && nt_was_first_seen_off_python(&input->origin))
        return false;
    if (input->kind == NT_NAN)
        return output->kind == NT_NAN;
    if (output->kind == NT_NAN)
        return input->origin.intent != NT_MEANT &&
               (!nt_op_only_moves(output->op) || output->operand->format == NT_FP8_E4M3);

    bool same = input->kind == output->kind;
    switch (passage_of(output->op, input->operand)) {
    case EITHER_SIGN:
        return same || !is_mask_intact(output, input);
    case SAME_SIGN:
        return same;
    case POSITIVE_ONLY:
        return same && input->kind == NT_POS_INF;
    default:
        return false;
    }
}

/* An Inf does not spread in place, so more of them in an output are not the old ones. */
static bool was_overwritten(const nt_lineage *output, const nt_lineage *input)
{
    const nt_operand *operand = output->operand;
    if (input->operand != operand || !nt_was_only_held(input) || !operand->before ||
        !operand->after)
        return false;
    bool old = input->origin.beginning == NT_UNWRITTEN || input->origin.intent == NT_MEANT ||
               nt_op_moment(input->origin.op).step < nt_op_moment(output->op).step;
    return old && count_in(operand->after, output->kind) > count_in(operand->before, output->kind);
}

static bool may_explain_in_cuda(const nt_lineage *output, const nt_lineage *input)
{
    bool meant = input->origin.intent == NT_MEANT;
    if (output->kind == NT_NAN)
        return input->kind == NT_NAN || (!meant && !nt_op_only_moves(output->op));
    if (was_overwritten(output, input))
        return false;
    if (input->kind == output->kind)
        return true;
    if (nt_op_only_moves(output->op))
        return false;
    if (input->kind != NT_NAN)
        return !meant || output->kind == NT_NEG_INF; /* +Inf beside a mask is a birth */

    /* A kernel can turn NaN into Inf, as in log(fmax(x, 0)). */
    return output->op->site->source != NT_CUBLAS && input->origin.beginning == NT_COMPUTED &&
           !nt_was_only_held(input);
}

bool nt_may_explain(const nt_lineage *output, const nt_lineage *input)
{
    return output->op->site->source == NT_ATEN ? may_explain_in_aten(output, input)
                                               : may_explain_in_cuda(output, input);
}
