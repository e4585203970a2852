/* Evidence from ranges alone, for an op whose arithmetic is not known. */
#include "reports/causes/rules.h"
#include "reports/replay/ranges.h"

bool nt_scalar_does_not_fit(const nt_subject *subject, nt_phrase *evidence)
{
    /* A large factor, such as a loss scale, is not cast; it leaves outputs near the limit. */
    nt_kind kind = subject->kinds == NT_KIND(NT_POS_INF) ? NT_POS_INF : NT_NEG_INF;
    const nt_scalar *scalar = nt_scalar_beyond(subject->op, subject->format, kind);
    return scalar && subject->kinds == NT_KIND(kind) &&
           !nt_is_near_limit(nt_scan_magnitude(subject->output->after), subject->format) &&
           nt_found(evidence, "its argument %s is %s, which %s cannot hold", scalar->name,
                    NUMBER(scalar->value), subject->format_name);
}

bool nt_wider_input_does_not_fit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    double magnitude = input ? nt_scan_magnitude(input->before) : 0;
    return subject->out_of_range && input && magnitude > subject->limit &&
           nt_found(evidence, "%s reaches %s in %s, which %s cannot hold", nt_operand_label(input),
                    NUMBER(magnitude), nt_format_name(input->format), subject->format_name);
}

bool nt_output_is_near_limit(const nt_subject *subject, nt_phrase *evidence)
{
    double magnitude = nt_scan_magnitude(subject->output->after);
    return subject->out_of_range && nt_is_near_limit(magnitude, subject->format) &&
           nt_found(evidence, "its finite outputs reach %s", NUMBER(magnitude));
}

bool nt_input_is_near_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    return input && nt_is_near_limit(nt_scan_magnitude(input->before), subject->format) &&
           nt_found(evidence, "%s already reaches %s", nt_operand_label(input),
                    NUMBER(nt_scan_magnitude(input->before)));
}

bool nt_run_up_is_rising(const nt_subject *subject, nt_phrase *evidence)
{
    nt_run_up run_up = nt_run_up_to(subject->op, subject->output);
    size_t count = run_up.count;
    if (count && run_up.points[count - 1].step == nt_op_moment(subject->op).step)
        count--;
    if (!subject->out_of_range || count < 3)
        return false;

    const nt_point *last = &run_up.points[count - 1];
    if (last[-2].magnitude <= 0 || last[-1].magnitude <= last[-2].magnitude ||
        last->magnitude <= last[-1].magnitude)
        return false;
    double growth = last->magnitude / last[-2].magnitude;
    return nt_is_near_limit(last->magnitude * growth, subject->format) &&
           nt_found(evidence, "its outputs had been rising, from %s to %s",
                    NUMBER(last[-2].magnitude), NUMBER(last->magnitude));
}

bool nt_factors_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    nt_factors factors = nt_largest_factors(subject->op);
    double product = factors.magnitudes[0] * factors.magnitudes[1];
    return subject->out_of_range && product >= subject->limit &&
           nt_found(evidence, "%s and %s are finite, but %s x %s is %s", factors.names[0],
                    factors.names[1], NUMBER(factors.magnitudes[0]), NUMBER(factors.magnitudes[1]),
                    NUMBER(product));
}

/* How many elements of the largest input there are for each of the output's; at least 1. */
static double terms_per_output(const nt_subject *subject, const nt_operand *input)
{
    double outputs = fmax((double)subject->output->after->stats.elements, 1);
    return fmax(floor((double)input->before->stats.elements / outputs), 1);
}

bool nt_sum_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    if (!subject->out_of_range || !input)
        return false;
    double terms = terms_per_output(subject, input), magnitude = nt_scan_magnitude(input->before);
    return terms * magnitude >= subject->limit &&
           nt_found(evidence, "a sum of %s elements of %s, each up to %s, can reach %s",
                    NUMBER(terms), nt_operand_label(input), NUMBER(magnitude),
                    NUMBER(terms * magnitude));
}

bool nt_square_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    if (!(subject->kinds & NT_KIND(NT_POS_INF)) || !input)
        return false;
    double magnitude = nt_scan_magnitude(input->before);
    double reach = magnitude * magnitude * terms_per_output(subject, input);
    return reach >= subject->limit &&
           nt_found(evidence, "%s is up to %s, so its squares can come to %s",
                    nt_operand_label(input), NUMBER(magnitude), NUMBER(reach));
}

bool nt_exp_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    double edge = log(subject->limit);
    return subject->kinds & NT_KIND(NT_POS_INF) && input && input->before->stats.max > edge &&
           subject->output->after->stats.min >= 0 &&
           nt_found(evidence,
                    "no output is negative and %s reaches %s; exp() overflows %s from %s on",
                    nt_operand_label(input), NUMBER(input->before->stats.max), subject->format_name,
                    NUMBER(edge));
}

/* An output that was cleared beforehand is full of zeros, so it counts only for a kernel that
 * reads nothing else. */
static const nt_operand *input_with_zeros(const nt_op *op)
{
    const nt_operand *updated = NULL;
    bool reads = false;
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (!nt_is_input(input) || !nt_format_is_float(input->format))
            continue;
        reads |= input->access == NT_READ;
        if (input->before->stats.zeros && input->access == NT_READ)
            return input;
        if (input->before->stats.zeros)
            updated = input;
    }
    return reads ? NULL : updated;
}

bool nt_input_has_zeros(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = input_with_zeros(subject->op);
    return subject->kinds & NT_INFS && input &&
           nt_found(evidence, "no value is near the limit, and %s holds %s",
                    nt_operand_label(input),
                    nt_say_counted(input->before->stats.zeros, "zero").text);
}

bool nt_made_nan(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->kinds & NT_KIND(NT_NAN) &&
           nt_found(evidence,
                    "its inputs are finite and far from the limit, as with 0/0 or the root "
                    "or log of a negative number");
}

bool nt_has_no_explanation(const nt_subject *subject, nt_phrase *evidence)
{
    return nt_found(evidence, "its inputs are finite, and their ranges do not explain %s",
                    KINDS(subject->kinds));
}
