/* Follows the zeros in a divisor back to where they began. */
#include "reports/causes/zeros.h"

#include "reports/causes/rules.h"

#define LONGEST_TRAIL 16
#define MASK_CONSTANT (-1e4) /* a logit this low was put there to give zero */

/* A zero in the input of these can be the reason for one in the output. */
#define KEEP_ZEROS                                                                                 \
    (NT_OPS(COPY) | NT_OPS(GATHER) | NT_OPS(SELECT) | NT_OPS(EXTREME) | NT_OPS(CLAMP) |            \
     NT_OPS(SUM) | NT_OPS(MULTIPLY) | NT_OPS(DIVIDE) | NT_OPS(POWER) | NT_OPS(ROOT) |              \
     NT_OPS(REDUCE) | NT_OPS(NORM))

static const nt_operand *divisor_of(nt_use output)
{
    static const char *const of_self[] = {"reciprocal", "rsqrt", "log", "log2", "log10", "logit"};
    const nt_op *op = output.op;
    if (NT_MATCHES(op->site->stem, of_self) ||
        (nt_op_is(op, NT_OPS(POWER)) && nt_scalar_or(op, "exponent", 0) < 0))
        return nt_input_named(output, "self");
    if (!nt_op_is(op, NT_OPS(DIVIDE) | NT_OPS(LOG)))
        return NULL;
    const nt_operand *other = nt_input_named(output, "other");
    return other ? other : nt_input_named(output, "tensor2");
}

/* The number that the op adds or clamps to, if that is too small for its format; else 0. */
static double lost_eps(nt_use output)
{
    static const char *const names[] = {"other", "scalar", "scalars", "min"};
    nt_format format = output.operand->format;
    if (!nt_op_is(output.op, NT_OPS(SUM) | NT_OPS(CLAMP) | NT_OPS(EXTREME)) ||
        !nt_format_is_float(format))
        return 0;
    for (size_t i = 0; i < NT_COUNT(names); i++) {
        double eps = nt_scalar_or(output.op, names[i], 0);
        if (eps > 0 && eps <= nt_format_min_subnormal(format) / 2)
            return eps;
    }
    return 0;
}

static double share_of_zeros(const nt_scan *scan)
{
    return (double)scan->stats.zeros / fmax((double)scan->stats.elements, 1);
}

/* In addcmul, `self` is only added to. */
static bool is_addend(const nt_op *op, const nt_operand *input)
{
    return nt_starts_with(op->site->stem, "addc") && strcmp(input->arg, "self") == 0;
}

/* Whether the output has more zeros than those of its factors account for. */
static bool made_zeros(nt_use output)
{
    double explained = 0;
    for (size_t i = 0; i < output.op->operands.count; i++) {
        const nt_operand *input = &output.op->operands.items[i];
        if (input->access == NT_WRITE || !nt_op_feeds(output.op, input, output.operand) ||
            is_addend(output.op, input))
            continue;
        if (!input->before || nt_scan_kinds(input->before))
            return false;
        explained += share_of_zeros(input->before);
    }
    return nt_widest_input(output) && nt_scalar_or(output.op, "other", 1) != 0 &&
           share_of_zeros(output.operand->after) > explained;
}

static bool exponential_vanished(nt_use output)
{
    const nt_operand *input = nt_widest_input(output);
    if (!input || nt_scan_kinds(input->before) || input->before->stats.min <= MASK_CONSTANT)
        return false;
    const nt_stats *stats = &input->before->stats;
    double lowest = stats->min - (nt_op_is(output.op, NT_OPS(SOFTMAX)) ? stats->max : 0);
    /* A sigmoid is 1 / (1 + exp(-x)), which is zero as soon as that overflows. */
    return lowest < log(nt_format_min_normal(output.operand->format));
}

static bool underflowed(nt_use output)
{
    const nt_op *op = output.op;
    if (!output.operand->after || !nt_format_is_float(output.operand->format))
        return false;
    if (nt_op_is(op, NT_OPS(EXP) | NT_OPS(SOFTMAX) | NT_OPS(SATURATE)))
        return exponential_vanished(output);
    return nt_op_is(op, NT_OPS(COPY) | NT_OPS(MULTIPLY) | NT_OPS(DIVIDE) | NT_OPS(POWER)) &&
           made_zeros(output);
}

/* A zero among indices, or in a condition, is none in the result. A weight's are its own. */
static bool passes_zeros(const nt_op *op, const nt_operand *input)
{
    bool steers = nt_op_is(op, NT_OPS(GATHER) | NT_OPS(SELECT)) &&
                  !nt_format_is_float(input->format) && strcmp(input->arg, "self") != 0;
    return nt_op_is(op, KEEP_ZEROS) && !steers && !is_addend(op, input) &&
           input->role != NT_PARAMETER;
}

static const nt_operand *input_with_zeros(nt_use output)
{
    const nt_operand *most = NULL;
    nt_each_input(input, output.op, output.operand) {
        if (input->before->stats.zeros && passes_zeros(output.op, input) &&
            (!most || share_of_zeros(input->before) > share_of_zeros(most->before)))
            most = input;
    }
    return most;
}

nt_zeros nt_follow_zeros(nt_use output)
{
    nt_zeros zeros = {.divisor = divisor_of(output)};
    zeros.count = zeros.divisor ? zeros.divisor->before->stats.zeros : 0;

    nt_use input = {output.op, zeros.count ? zeros.divisor : NULL};
    for (int hops = 0; input.operand && hops < LONGEST_TRAIL && !zeros.underflowed; hops++) {
        nt_use writer = nt_writer_of(input);
        if (!writer.op)
            break;
        if (!zeros.guard.op && (zeros.eps = lost_eps(writer)) > 0)
            zeros.guard = writer;
        zeros.source = writer;
        zeros.underflowed = underflowed(writer);
        input = (nt_use){writer.op, input_with_zeros(writer)};
    }
    return zeros;
}
