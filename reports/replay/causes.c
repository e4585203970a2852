/* The rules that give an origin its cause and remedy. The first that applies wins. */
#include "reports/replay/causes.h"

#include <math.h>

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

/* The kinds of op that a rule is for. */
enum {
    CUBLAS = 1,
    KERNEL = 2,
    ANY_OP = CUBLAS | KERNEL,
};

/* In a deed or a remedy, {kinds}, {format} and {operand} are the origin's. {or wider} offers a
 * format of greater range where there is one, and else says that the values have diverged. */
typedef struct {
    int ops;
    nt_cause cause;
    nt_test *test;
    const char *deed, *remedy;
} rule;

#define OVERFLOWED    "overflowed {format}"
#define SCALE_DOWN    "scale or normalise its inputs{or wider}"
#define MIND_THE_MASK "leave the masked elements out, or mask with a large finite number"

static const rule rules[] = {
    {ANY_OP, NT_BAD_INPUT, nt_came_from_host, "brought in {kinds} from the host",
     "clean the data, or find what made it on the host, before this copy"},
    {ANY_OP, NT_UNINITIALIZED, nt_was_never_written, "read memory that was never written",
     "initialise {operand} after allocating it, and check the sizes given to this op"},
    {ANY_OP, NT_UNINITIALIZED, nt_was_filled_with_nan, "filled {operand} with NaN",
     "write all of {operand} before it is read, or fill it with zeros"},
    {ANY_OP, NT_INVALID, nt_is_a_meant_inf, "let {kinds} into a value that must be finite",
     MIND_THE_MASK "; add an epsilon before a log"},
    {ANY_OP, NT_UNKNOWN_CAUSE, nt_has_no_writer, "read {kinds} of unknown origin",
     "look for a write from the host, another process or a graph, or past the end of a tensor"},
    {KERNEL, NT_INVALID, nt_made_nan_of_a_mask, "made NaN of a mask",
     "leave one element of each row unmasked, write zeros for a row that has none, or mask with a "
     "large finite number"},
    {ANY_OP, NT_UNKNOWN_CAUSE, nt_was_not_checked, "may have made {kinds}",
     "declare its tensors with nantrace.h, so that it is checked"},
    {ANY_OP, NT_BAD_INPUT, nt_was_given_non_finite, "was given a scalar that is not finite",
     "check the host code that computes it"},

    {CUBLAS, NT_OVERFLOW, nt_product_can_reach_limit, OVERFLOWED,
     "scale or normalise its inputs before the product{or wider}"},
    {CUBLAS, NT_OVERFLOW, nt_accumulator_can_overflow, "overflowed its fp16 accumulator",
     "sum in fp32, with CUBLAS_COMPUTE_32F, or scale its inputs rather than the result"},

    {KERNEL, NT_CAST_OVERFLOW, nt_scalar_does_not_fit, "overflowed {format} with a constant",
     "use a constant that {format} can hold"},
    {KERNEL, NT_CAST_OVERFLOW, nt_wider_input_does_not_fit, "overflowed {format} in a cast",
     "scale or clamp the values before the cast, or keep them in the wider format"},
    {KERNEL, NT_OVERFLOW, nt_output_is_near_limit, OVERFLOWED, SCALE_DOWN},
    {KERNEL, NT_OVERFLOW, nt_input_is_near_limit, OVERFLOWED, SCALE_DOWN},
    {KERNEL, NT_OVERFLOW, nt_run_up_is_rising, OVERFLOWED, SCALE_DOWN},
    {KERNEL, NT_OVERFLOW, nt_factors_can_reach_limit, OVERFLOWED, SCALE_DOWN},
    {ANY_OP, NT_OVERFLOW, nt_sum_can_reach_limit, OVERFLOWED,
     "divide before summing rather than after{or wider}"},
    {ANY_OP, NT_INVALID, nt_read_a_meant_inf, "made {kinds} of a mask", MIND_THE_MASK},
    {KERNEL, NT_DIVIDE_BY_ZERO, nt_input_has_zeros, "divided by zero",
     "add an epsilon that {format} can hold to the divisor, or to the argument of a log"},
    {KERNEL, NT_OVERFLOW, nt_square_can_reach_limit, OVERFLOWED, SCALE_DOWN},
    {KERNEL, NT_OVERFLOW, nt_exp_can_reach_limit, OVERFLOWED,
     "subtract the maximum before exp(), or clamp its argument"},
    {KERNEL, NT_INVALID, nt_made_nan, "made NaN from finite inputs",
     "guard its divisions, roots and logs with an epsilon or a clamp"},

    {ANY_OP, NT_UNKNOWN_CAUSE, nt_has_no_explanation, "made {kinds} from finite inputs",
     "look for a race or a write out of bounds, with compute-sanitizer, and at its inner steps"},
};

static nt_subject subject_of(const nt_origin *origin)
{
    const nt_operand *output = origin->operand;
    bool typed = nt_format_is_float(output->format);
    nt_subject subject = {
        .origin = origin,
        .op = origin->op,
        .output = output,
        .kinds = NT_KIND(origin->kind),
        .format = output->format,
        .format_name = typed ? nt_format_name(output->format) : "its format",
        .limit = typed ? nt_format_max(output->format) : INFINITY,
    };
    if (origin->beginning != NT_UNWRITTEN && origin->beginning != NT_LOST)
        subject.kinds |= output->born;
    subject.out_of_range = subject.kinds & NT_INFS || output->format == NT_FP8_E4M3;
    return subject;
}

static const char *offer_of_wider_format(const nt_subject *subject)
{
    if (subject->limit > nt_format_max(NT_FP16))
        return "; values this large have diverged, so lower the learning rate or clip the "
               "gradients";
    double capability = subject->op->process->capability;
    bool lacks_bf16 = capability > 0 && capability < 8;
    return lacks_bf16 ? ", or run this op in fp32" : ", or run this op in bf16 or fp32";
}

static nt_phrase fill_in(const char *pattern, const nt_subject *subject)
{
    nt_phrase kinds = nt_say_kinds(subject->kinds);
    const struct {
        const char *blank, *text;
    } blanks[] = {
        {"{kinds}", kinds.text},
        {"{format}", subject->format_name},
        {"{operand}", nt_operand_label(subject->output)},
        {"{or wider}", offer_of_wider_format(subject)},
    };
    nt_phrase phrase = {""};
    for (const char *blank; (blank = strchr(pattern, '{')); pattern = strchr(blank, '}') + 1) {
        nt_add(&phrase, "", "%.*s", (int)(blank - pattern), pattern);
        for (size_t i = 0; i < NT_COUNT(blanks); i++) {
            if (nt_starts_with(blank, blanks[i].blank))
                nt_add(&phrase, "", "%s", blanks[i].text);
        }
    }
    nt_add(&phrase, "", "%s", pattern);
    return phrase;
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
    if (origin->beginning == NT_LOST)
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
    int kind_of_op = origin->op->site->source == NT_CUBLAS ? CUBLAS : KERNEL;
    nt_diagnosis diagnosis = {.doubt = doubt_about(origin)};

    const rule *match = rules; /* the last rule takes anything */
    while (!(match->ops & kind_of_op && match->test(&subject, &diagnosis.evidence)))
        match++;
    diagnosis.cause = match->cause;
    diagnosis.deed = fill_in(match->deed, &subject);
    diagnosis.remedy = fill_in(match->remedy, &subject);
    return diagnosis;
}
