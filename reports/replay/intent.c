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

/* A kernel that masked while its values were small is still masking once they have grown. */
static bool began_as_mask(const nt_origin *origin)
{
    const nt_op *first = origin->op->site->first_negative;
    for (size_t i = 0; first && i < first->operands.count; i++) {
        const nt_operand *output = &first->operands.items[i];
        if (strcmp(output->arg, origin->operand->arg) == 0 && output->after &&
            output->wrote == NT_KIND(NT_NEG_INF))
            return is_far_from_limit(first, output->after, output->format);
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

nt_intent nt_origin_intent(const nt_origin *origin)
{
    if (origin->kind == NT_NAN || origin->beginning == NT_UNWRITTEN)
        return NT_UNWANTED;
    if (origin->beginning == NT_FILLED)
        return NT_MEANT;
    if (origin->beginning == NT_HOST_DATA)
        return looks_like_mask(origin->first_seen, origin->kind) ? NT_MEANT : NT_UNWANTED;
    if (nt_origin_is_unseen(origin))
        return unchecked_intent(origin);
    return origin->op->site->source == NT_CUBLAS ? NT_UNWANTED : kernel_intent(origin);
}
