/* Evidence that an op was given what it is not defined for: a zero, a negative, or nothing. */
#include "reports/causes/rules.h"
#include "reports/symbols/places.h"

static bool made_nan(const nt_subject *subject)
{
    return subject->kinds & NT_KIND(NT_NAN);
}

static nt_phrase say_zeros(const nt_subject *subject)
{
    const nt_operand *divisor = subject->zeros.divisor;
    uint64_t elements = divisor->before->stats.elements;
    nt_phrase phrase =
        nt_say("its %s, %s,", nt_op_is(subject->op, NT_OPS(LOG)) ? "argument" : "divisor",
               nt_input_label(subject, divisor));
    if (subject->zeros.count == elements)
        return nt_say("%s is zero", phrase.text);
    return nt_say("%s is zero in %s of %s elements", phrase.text,
                  nt_say_count(subject->zeros.count).text, nt_say_count(elements).text);
}

static void add_source(nt_phrase *evidence, const nt_zeros *zeros)
{
    nt_use source = zeros->source;
    if (!source.op || source.op == zeros->guard.op)
        return;
    nt_add(evidence, "; ", "the zeros come from %s", nt_say_site(source.op->site).text);
    if (zeros->underflowed)
        nt_add(evidence, ", ", "where %s underflowed %s", nt_operand_label(source.operand),
               nt_format_name(source.operand->format));
}

static bool found_zeros(const nt_subject *subject, nt_phrase *evidence)
{
    *evidence = say_zeros(subject);
    add_source(evidence, &subject->zeros);
    return true;
}

bool nt_eps_rounds_to_zero(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_zeros *zeros = &subject->zeros;
    if (!zeros->guard.op)
        return false;
    nt_format format = zeros->guard.operand->format;
    nt_found(evidence, "%s; %s guards it with %s, but %s has nothing below %s",
             say_zeros(subject).text, nt_say_site(zeros->guard.op->site).text, NUMBER(zeros->eps),
             nt_format_name(format), NUMBER(nt_format_min_subnormal(format)));
    add_source(evidence, zeros);
    return true;
}

bool nt_zeros_underflowed(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->zeros.underflowed && found_zeros(subject, evidence);
}

static bool divides_by_the_number_zero(const nt_subject *subject, nt_phrase *evidence)
{
    return nt_op_is(subject->op, NT_OPS(DIVIDE)) &&
           nt_scalar_or(subject->op, "other", nt_scalar_or(subject->op, "scalar", 1)) == 0 &&
           nt_found(evidence, "the program passed the number 0 as its divisor");
}

bool nt_met_a_pole(const nt_subject *subject, nt_phrase *evidence)
{
    if (!(subject->kinds & NT_INFS))
        return false;
    if (subject->zeros.count)
        return found_zeros(subject, evidence);
    const nt_operand *input = nt_widest_input(subject->use);
    if (nt_op_is(subject->op, NT_OPS(LOG)) && input) /* log1p at -1, logit at 1 */
        return nt_found(evidence, "%s runs from %s to %s, and so reaches a pole of %s",
                        nt_input_label(subject, input), NUMBER(input->before->stats.min),
                        NUMBER(input->before->stats.max), subject->op->site->stem);
    return divides_by_the_number_zero(subject, evidence);
}

bool nt_divided_zero_by_zero(const nt_subject *subject, nt_phrase *evidence)
{
    return made_nan(subject) &&
           (subject->zeros.count ? found_zeros(subject, evidence)
                                 : divides_by_the_number_zero(subject, evidence));
}

static bool found_negative(const nt_subject *subject, const nt_operand *input, nt_phrase *evidence)
{
    if (!made_nan(subject) || !input || input->before->stats.min >= 0)
        return false;
    nt_found(evidence, "%s goes down to %s", nt_input_label(subject, input),
             NUMBER(input->before->stats.min));
    nt_use writer = nt_writer_of((nt_use){subject->op, input});
    if (writer.op)
        nt_add(evidence, "; ", "it comes from %s", nt_say_site(writer.op->site).text);
    return true;
}

bool nt_argument_is_negative(const nt_subject *subject, nt_phrase *evidence)
{
    static const char *const stems[] = {"sqrt", "rsqrt", "log", "log2", "log10"};
    return NT_MATCHES(subject->op->site->stem, stems) &&
           found_negative(subject, nt_input_named(subject->use, "self"), evidence);
}

bool nt_base_is_negative(const nt_subject *subject, nt_phrase *evidence)
{
    double exponent = nt_scalar_or(subject->op, "exponent", 0);
    return (exponent != floor(exponent) || nt_input_named(subject->use, "exponent")) &&
           found_negative(subject, nt_input_named(subject->use, "self"), evidence);
}

bool nt_argument_is_out_of_domain(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_widest_input(subject->use);
    if (!input)
        return false;
    /* In full, since rounding is often what took it past 1. */
    return nt_found(evidence, "%s runs from %.9g to %.9g, and %s is not finite for all of that",
                    nt_input_label(subject, input), input->before->stats.min,
                    input->before->stats.max, subject->op->site->stem);
}

bool nt_every_target_is_ignored(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *weight = nt_op_operand(subject->op, "total_weight");
    const nt_operand *target = nt_input_named(subject->use, "target");
    const nt_scan *total = !weight ? NULL : weight->after ? weight->after : weight->before;
    if (!made_nan(subject) || !total || !total->stats.zeros || !target)
        return false;
    const nt_stats *targets = &target->before->stats;
    if (targets->min == targets->max &&
        targets->min == nt_scalar_or(subject->op, "ignore_index", NAN))
        return nt_found(evidence, "all %s targets are %s, the ignore_index, so the mean is 0/0",
                        nt_say_count(targets->elements).text, NUMBER(targets->min));
    return nt_found(evidence, "the weights of its targets add up to 0, so the mean is 0/0");
}

/* The trace leaves out an operand that has no elements. */
bool nt_reduced_nothing(const nt_subject *subject, nt_phrase *evidence)
{
    for (size_t i = 0; i < subject->op->operands.count; i++) {
        const nt_operand *operand = &subject->op->operands.items[i];
        if (operand->access != NT_WRITE && nt_format_is_float(operand->format))
            return false;
    }
    return made_nan(subject) && nt_found(evidence, "its input has no elements, so this is 0/0");
}

bool nt_has_one_sample(const nt_subject *subject, nt_phrase *evidence)
{
    static const char *const stems[] = {"var*", "std*", "*batch_norm*"};
    const nt_operand *input = nt_next_input(subject->op, subject->output, NULL);
    return made_nan(subject) && NT_MATCHES(subject->op->site->stem, stems) && input &&
           input->before->stats.elements == subject->output->after->stats.elements &&
           subject->op->phase != NT_BACKWARD && !nt_scan_has_finite(subject->output->after) &&
           nt_found(evidence,
                    "%s has one value for each result, and the unbiased variance "
                    "divides by n - 1",
                    nt_input_label(subject, input));
}

bool nt_matrix_is_unfit(const nt_subject *subject, nt_phrase *evidence)
{
    return nt_widest_input(subject->use) &&
           nt_found(evidence, "its inputs are finite and far from the limit, as with a matrix that "
                              "is singular, not positive definite, or has equal eigenvalues");
}
