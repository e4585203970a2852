/* Evidence that an ATen op of known arithmetic can reach its format's limit. */
#include "reports/causes/rules.h"

/* PyTorch works out the inner sums of a 16-bit op in fp32. */
static double inner_limit(const nt_subject *subject)
{
    return subject->out_of_range ? subject->limit : fmax(subject->limit, nt_format_max(NT_FP32));
}

static bool found_bound(const nt_subject *subject, const nt_phrase *terms, double reach,
                        nt_phrase *evidence)
{
    return subject->out_of_range && reach >= subject->limit &&
           nt_found(evidence, "its inputs are finite, and %s can reach %s", terms->text,
                    isinf(reach) ? "beyond any format" : NUMBER(reach));
}

static double number_operand(const nt_op *op, double otherwise)
{
    return fabs(nt_scalar_or(op, "other", nt_scalar_or(op, "scalar", otherwise)));
}

bool nt_terms_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    nt_phrase terms = {""};
    double reach = number_operand(subject->op, 0);
    if (reach > 0)
        terms = nt_say_number(reach);
    nt_each_input(input, subject->op, subject->output) {
        double term = nt_scan_magnitude(input->before);
        if (strcmp(input->arg, "other") == 0)
            term *= fabs(nt_scalar_or(subject->op, "alpha", 1));
        nt_add(&terms, " + ", "%s", NUMBER(term));
        reach += term;
    }
    return found_bound(subject, &terms, reach, evidence);
}

bool nt_multiplication_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    bool adds_to_self = nt_input_named(subject->use, "tensor1");
    double reach = number_operand(subject->op, nt_scalar_or(subject->op, "value", 1));
    double addend = 0;
    nt_phrase terms = reach == 1 ? (nt_phrase){""} : nt_say_number(reach);
    nt_each_input(input, subject->op, subject->output) {
        double magnitude = nt_scan_magnitude(input->before);
        if (adds_to_self && strcmp(input->arg, "self") == 0) {
            addend = magnitude;
            continue;
        }
        nt_add(&terms, " x ", "%s", NUMBER(magnitude));
        reach *= magnitude;
    }
    if (addend > 0)
        nt_add(&terms, " + ", "%s", NUMBER(addend));
    return found_bound(subject, &terms, reach + addend, evidence);
}

/* How many of the input's elements may go into one of the output's. A running sum, a scatter or a
 * normalisation keeps the size, and works along some dimension. */
static double terms_per_output(const nt_subject *subject, const nt_operand *input)
{
    uint64_t outputs = subject->output->after->stats.elements;
    uint64_t terms = outputs ? input->before->stats.elements / outputs : 0;
    bool reduces = terms > 1 && !nt_op_is(subject->op, NT_OPS(SCATTER));
    for (size_t i = 0; !reduces && i < input->sizes.count; i++)
        terms = input->sizes.items[i] > terms ? input->sizes.items[i] : terms;
    return fmax((double)terms, 1);
}

bool nt_total_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_widest_input(subject->use);
    if (!input)
        return false;
    double count = terms_per_output(subject, input), magnitude = nt_scan_magnitude(input->before);
    nt_phrase terms = nt_say("a sum of %s values of up to %s", NUMBER(count), NUMBER(magnitude));
    return found_bound(subject, &terms, count * magnitude, evidence);
}

/* An argument of pow() may be a tensor or a number. */
static double greatest(const nt_subject *subject, const char *arg, double otherwise)
{
    const nt_operand *input = nt_input_named(subject->use, arg);
    return input ? nt_scan_magnitude(input->before) : nt_scalar_or(subject->op, arg, otherwise);
}

bool nt_power_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_widest_input(subject->use);
    double base = fabs(greatest(subject, "self", 0));
    double exponent = greatest(subject, "exponent", 2);
    if (input && strstr(subject->op->site->stem, "prod"))
        exponent = terms_per_output(subject, input);
    nt_phrase terms = nt_say("%s to the power of %s", NUMBER(base), NUMBER(exponent));
    return found_bound(subject, &terms, pow(base, exponent), evidence);
}

bool nt_exponential_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const char *stem = subject->op->site->stem;
    const nt_operand *input = nt_widest_input(subject->use);
    if (!input || !subject->out_of_range)
        return false;
    double edge = strcmp(stem, "exp2") == 0 ? log2(subject->limit) : log(subject->limit);
    double reach =
        nt_starts_with(stem, "exp") ? input->before->stats.max : nt_scan_magnitude(input->before);
    return reach >= edge && nt_found(evidence, "%s reaches %s, and %s() overflows %s from %s on",
                                     nt_input_label(subject, input), NUMBER(reach), stem,
                                     subject->format_name, NUMBER(edge));
}

bool nt_squares_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_widest_input(subject->use);
    if (!input)
        return false;
    double magnitude = nt_scan_magnitude(input->before);
    double spread = nt_op_is(subject->op, NT_OPS(LOSS)) ? 2 * magnitude : magnitude;
    double reach = spread * spread * terms_per_output(subject, input);
    return reach >= inner_limit(subject) &&
           nt_found(evidence, "%s is up to %s, so a sum of its squares can reach %s",
                    nt_input_label(subject, input), NUMBER(magnitude), NUMBER(reach));
}

/* Statistics do not give the least magnitude, but a quotient has no other way to Inf. */
bool nt_divisor_is_tiny(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *divisor = subject->zeros.divisor;
    const nt_operand *dividend = nt_widest_input(subject->use);
    if (divisor)
        return subject->out_of_range &&
               nt_found(evidence, "its divisor, %s, holds no zero, but runs from %s to %s",
                        nt_input_label(subject, divisor), NUMBER(divisor->before->stats.min),
                        NUMBER(divisor->before->stats.max));
    if (!dividend)
        return false;
    double magnitude = nt_scan_magnitude(dividend->before), number = number_operand(subject->op, 1);
    nt_phrase terms = nt_say("%s / %s", NUMBER(magnitude), NUMBER(number));
    return found_bound(subject, &terms, magnitude / number, evidence);
}
