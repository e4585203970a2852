/* Puts an origin to the rules in reports/causes/, and says how sure its blame is. */
#include "reports/replay/causes.h"

#include "reports/causes/rules.h"

const char *const nt_cause_names[] = {
    [NT_UNKNOWN_CAUSE] = "unknown",
    [NT_OVERFLOW] = "overflow",
    [NT_CAST_OVERFLOW] = "cast-overflow",
    [NT_DIVIDE_BY_ZERO] = "divide-by-zero",
    [NT_INVALID] = "invalid",
    [NT_BAD_INPUT] = "bad-input",
    [NT_UNINITIALIZED] = "uninitialized",
    [NT_UNDERFLOW] = "underflow",
    [NT_PRECISION_LOSS] = "precision-loss",
    [NT_DTYPE_MISMATCH] = "dtype-mismatch",
};

static nt_subject subject_of(const nt_origin *origin)
{
    const nt_operand *output = origin->operand;
    bool typed = nt_format_is_float(output->format);
    nt_subject subject = {
        .origin = origin,
        .op = origin->op,
        .output = output,
        .use = {origin->op, output},
        .kinds = NT_KIND(origin->kind),
        .format = output->format,
        .format_name = typed ? nt_format_name(output->format) : "its format",
        .limit = typed ? nt_format_max(output->format) : INFINITY,
    };
    if (origin->beginning != NT_UNWRITTEN && origin->beginning != NT_LOST)
        subject.kinds |= output->born;
    subject.out_of_range = subject.kinds & NT_INFS || output->format == NT_FP8_E4M3;
    subject.zeros = nt_follow_zeros(subject.use);
    return subject;
}

/* An operand in which non-finite values gave way to finite ones was written, and not read. */
static bool was_written_over(const nt_operand *operand, nt_kind kind)
{
    if (!operand->after)
        return false;
    const nt_stats *before = &operand->before->stats, *after = &operand->after->stats;
    return after->elements - after->non_finite[kind] > before->elements - before->non_finite[kind];
}

static void doubt_inputs(const nt_origin *origin, nt_phrase *doubt)
{
    for (size_t i = 0; i < origin->op->operands.count; i++) {
        const nt_operand *input = &origin->op->operands.items[i];
        bool integer = input->format && !nt_format_is_float(input->format);
        if (input->access == NT_WRITE || integer)
            continue;
        if (!input->before)
            nt_add(doubt, "; ", "its input %s was not checked", nt_operand_label(input));
        else if (input->stale & NT_KIND(origin->kind) && !was_written_over(input, origin->kind))
            nt_add(doubt, "; ", "%s lay in the memory of %s, past what seemed to be its end",
                   nt_say_kinds(NT_KIND(origin->kind)).text, nt_operand_label(input));
    }
}

static nt_phrase doubt_about(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    nt_phrase doubt = {""};
    if (origin->finite)
        return doubt;
    if (op->unwatched)
        nt_add(&doubt, "; ", "its step was only watched");
    else if (origin->beginning == NT_LOST)
        nt_add(&doubt, "; ", "the value is older than this op");
    else if (origin->beginning == NT_COMPUTED && op->coverage == NT_UNCHECKED)
        nt_add(&doubt, "; ", "this op was not checked%s%s", op->why_unchecked ? ": " : "",
               op->why_unchecked ? op->why_unchecked : "");
    else if (origin->beginning == NT_COMPUTED)
        doubt_inputs(origin, &doubt);
    if (origin->doubtful)
        nt_add(&doubt, "; ", "no op was seen to write the value, and this one is the likeliest");
    if (origin->ignored_input)
        nt_add(&doubt, "; ", "an input whose format is a guess may have held the value already");
    if (op->raced)
        nt_add(&doubt, "; ", "an op on an unordered stream touched the same memory");
    return doubt;
}

nt_diagnosis nt_diagnose(const nt_origin *origin)
{
    nt_subject subject = subject_of(origin);
    nt_diagnosis diagnosis = {.doubt = doubt_about(origin)};
    const nt_rule *rule = nt_rule_for(&subject, &diagnosis.evidence);
    diagnosis.cause = rule->cause;
    diagnosis.deed = nt_fill_in(rule->deed, &subject);
    if (nt_cause_is_overflow(rule->cause))
        diagnosis.layers = nt_layers_before(subject.use);
    diagnosis.remedy = nt_remedy_for(rule, &subject, &diagnosis);
    return diagnosis;
}
