/* Tells an Inf that the program asked for, such as a mask, from one that befell it. */
#include "reports/replay/lineage.h"
#include "reports/replay/ranges.h"

static bool looks_like_mask(const nt_scan *scan, nt_kind kind)
{
    if (!scan || nt_scan_kinds(scan) != NT_KIND(kind))
        return false;
    /* +Inf is meant only as the start of a running minimum. */
    return kind == NT_NEG_INF ? scan->stats.min == scan->stats.max : !nt_scan_has_finite(scan);
}

static bool is_far_from_limit(const nt_op *op, const nt_scan *output, nt_format format)
{
    nt_factors factors = nt_largest_factors(op);
    return !nt_is_near_limit(nt_scan_magnitude(output), format) &&
           !nt_is_near_limit(factors.magnitudes[0], format) &&
           factors.magnitudes[0] * factors.magnitudes[1] < nt_format_max(format);
}

/* More -Inf than it used to write, beside values at the very edge, is no longer only a mask. */
static bool has_outgrown(const nt_scan *now, const nt_operand *first)
{
    return now->stats.non_finite[NT_NEG_INF] > first->after->stats.non_finite[NT_NEG_INF] &&
           now->stats.min <= -0.9 * nt_format_max(first->format);
}

/* A kernel that masked while its values were small is still masking once they have grown. */
static bool began_as_mask(const nt_origin *origin)
{
    const nt_op *first = origin->op->site->first_negative;
    for (size_t i = 0; first && i < first->operands.count; i++) {
        const nt_operand *output = &first->operands.items[i];
        if (strcmp(output->arg, origin->operand->arg) == 0 && output->after &&
            output->wrote == NT_KIND(NT_NEG_INF))
            return is_far_from_limit(first, output->after, output->format) &&
                   !(origin->first_seen && has_outgrown(origin->first_seen, output));
    }
    return false;
}

static bool reads_least_value(const nt_op *op, nt_format format)
{
    for (size_t i = 0; nt_format_is_float(format) && i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (nt_is_input(input) && input->before->stats.min == -nt_format_max(format))
            return true;
    }
    return false;
}

static nt_intent kernel_intent(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    const nt_operand *output = origin->operand;
    if (nt_scalar_of_kind(op, origin->kind))
        return NT_MEANT;

    if ((output->born | NT_KIND(origin->kind)) != NT_KIND(NT_NEG_INF))
        return NT_UNWANTED;
    if (is_far_from_limit(op, origin->first_seen, output->format) || began_as_mask(origin))
        return NT_MEANT;
    return reads_least_value(op, output->format) ? NT_MASK_OVERFLOW : NT_UNWANTED;
}

/* The only evidence is what the first reader saw. With no format, assume a narrow one. */
static nt_intent unchecked_intent(const nt_origin *origin)
{
    const nt_scan *scan = origin->first_seen;
    nt_format format = origin->operand->format ? origin->operand->format : NT_FP16;
    bool negative_alone = nt_scan_kinds(scan) == NT_KIND(NT_NEG_INF);
    if (looks_like_mask(scan, origin->kind) ||
        (negative_alone && !nt_is_near_limit(nt_scan_magnitude(scan), format)))
        return NT_MEANT;
    return nt_scalar_of_kind(origin->op, origin->kind) ? NT_MEANT : NT_UNWANTED;
}

/* A mask's constant is the format's least value, lies far beyond it, or has only zeros beside it.
 * Large activations come in both signs. */
static bool holds_mask_constant(const nt_operand *input, double limit)
{
    const nt_stats *stats = &input->before->stats;
    return stats->min <= -limit / 2 &&
           (stats->max <= 0 || stats->min == -limit || stats->min <= -1000 * limit);
}

static bool is_mask_overflow(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    const nt_operand *output = origin->operand;
    if (origin->kind != NT_NEG_INF || output->born & NT_KIND(NT_POS_INF) ||
        !nt_format_is_float(output->format) || op->phase == NT_BACKWARD)
        return false;
    double limit = nt_format_max(output->format);
    for (size_t i = 0; i < op->scalars.count; i++) {
        if (op->scalars.items[i].value <= -limit / 2)
            return true;
    }
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (input->before && nt_op_feeds(op, input, output) && holds_mask_constant(input, limit))
            return true;
    }
    return false;
}

/* Probabilities that have saturated are 0s and 1s too, though no one meant them to be. */
static bool reads_probabilities(const nt_op *op)
{
    const nt_op *writer = nt_process_op(op->process, op->operands.items[0].writer);
    return writer && nt_op_is(writer, NT_OPS(SOFTMAX) | NT_OPS(SATURATE) | NT_OPS(EXP));
}

/* The log of 0s and 1s is 0s and -Inf. All zeros may as well have underflowed. */
static bool is_log_of_mask(const nt_origin *origin)
{
    const nt_scan *output = origin->operand->after;
    return nt_op_is(origin->op, NT_OPS(LOG)) && nt_scan_has_finite(output) &&
           nt_scan_kinds(output) == NT_KIND(NT_NEG_INF) && nt_scan_magnitude(output) == 0 &&
           !reads_probabilities(origin->op);
}

static nt_intent aten_intent(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    if (nt_scalar_of_kind(op, NT_POS_INF) || nt_scalar_of_kind(op, NT_NEG_INF) ||
        is_log_of_mask(origin))
        return NT_MEANT;
    return is_mask_overflow(origin) ? NT_MASK_OVERFLOW : NT_UNWANTED;
}

/* A tensor's bounds are exact, so +Inf beside one finite value is a mask too. */
static nt_intent outside_intent(const nt_origin *origin)
{
    const nt_scan *scan = origin->first_seen;
    bool two_valued = origin->op->site->source == NT_ATEN &&
                      nt_scan_kinds(scan) == NT_KIND(origin->kind) &&
                      scan->stats.min == scan->stats.max;
    return two_valued || looks_like_mask(scan, origin->kind) ? NT_MEANT : NT_UNWANTED;
}

nt_intent nt_origin_intent(const nt_origin *origin)
{
    if (origin->kind == NT_NAN || origin->beginning == NT_UNWRITTEN || origin->op->unwatched)
        return NT_UNWANTED;
    if (origin->beginning == NT_FILLED)
        return NT_MEANT;
    if (origin->beginning == NT_HOST_DATA)
        return outside_intent(origin);
    if (nt_origin_is_unseen(origin))
        return unchecked_intent(origin);
    if (origin->op->site->source == NT_ATEN || origin->op->site->source == NT_NCCL)
        return aten_intent(origin);
    return origin->op->site->source == NT_CUBLAS ? NT_UNWANTED : kernel_intent(origin);
}
