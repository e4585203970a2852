/* The tests behind the rules in causes.c. Each words the evidence that it finds. */
#include <fnmatch.h>
#include <math.h>

#include "reports/replay/causes.h"
#include "reports/replay/ranges.h"
#include "reports/symbols/names.h"

#define NUMBER(value) nt_say_number(value).text
#define KINDS(kinds)  nt_say_kinds(kinds).text

NT_PRINTF(2) static bool found(nt_phrase *evidence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *evidence = nt_vsay(format, arguments);
    va_end(arguments);
    return true;
}

/* Values that no checked op computed */

/* As the first op that scanned it saw it: "3 NaN among 512 elements". */
static nt_phrase first_sight(const nt_origin *origin)
{
    if (!origin->first_seen)
        return nt_say_kinds(NT_KIND(origin->kind));
    const nt_stats *stats = &origin->first_seen->stats;
    return nt_say("%s %s among %s", nt_say_count(stats->non_finite[origin->kind]).text,
                  KINDS(NT_KIND(origin->kind)), nt_say_counted(stats->elements, "element").text);
}

bool nt_came_from_host(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_HOST_DATA &&
           found(evidence, "the data held %s before any op computed with it",
                 first_sight(subject->origin).text);
}

bool nt_was_never_written(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_UNWRITTEN &&
           found(evidence, "%s held %s where nothing has written since it was allocated",
                 nt_operand_label(subject->output), KINDS(subject->kinds));
}

bool nt_was_filled_with_nan(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_FILLED && subject->origin->kind == NT_NAN &&
           found(evidence, "those bytes are NaN, and were read before anything replaced them");
}

bool nt_has_no_writer(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->beginning == NT_LOST &&
           found(evidence, "%s already held %s, and the trace does not say what wrote it",
                 nt_operand_label(subject->output), KINDS(subject->kinds));
}

bool nt_was_not_checked(const nt_subject *subject, nt_phrase *evidence)
{
    return !subject->output->after &&
           found(evidence, "it was the last to write memory in which a later op found %s",
                 first_sight(subject->origin).text);
}

/* An Inf that is given to a kernel is meant; one that is given to cuBLAS never is. */
bool nt_was_given_non_finite(const nt_subject *subject, nt_phrase *evidence)
{
    bool is_kernel = subject->op->site->source != NT_CUBLAS;
    nt_kinds suspects = is_kernel ? subject->kinds & NT_KIND(NT_NAN) : NT_KIND(NT_NAN) | NT_INFS;
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_scalar *scalar = nt_scalar_of_kind(subject->op, kind);
        if (scalar && suspects & NT_KIND(kind))
            return found(evidence, "the host passed %s as %s", KINDS(NT_KIND(kind)), scalar->name);
    }
    return false;
}

/* Infinities that the program asked for */

static nt_phrase mask_of(const nt_subject *subject)
{
    const nt_op *mask = subject->origin->mask;
    return mask ? nt_say("from %s", nt_short_name(mask->site->name).text)
                : nt_say("as an argument");
}

bool nt_is_a_meant_inf(const nt_subject *subject, nt_phrase *evidence)
{
    if (subject->origin->intent != NT_MEANT)
        return false;
    if (subject->origin->mask)
        return nt_read_a_meant_inf(subject, evidence);
    return found(evidence, "nothing overflowed: the %s is a mask, a fill or the log of zero",
                 KINDS(subject->kinds));
}

bool nt_read_a_meant_inf(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->mask &&
           found(evidence, "it took in an Inf that was meant (%s), and no other",
                 mask_of(subject).text);
}

bool nt_made_nan_of_a_mask(const nt_subject *subject, nt_phrase *evidence)
{
    bool read_mask = subject->origin->mask || nt_scalar_of_kind(subject->op, NT_NEG_INF) ||
                     nt_scalar_of_kind(subject->op, NT_POS_INF);
    return read_mask && subject->kinds == NT_KIND(NT_NAN) &&
           found(evidence,
                 "it took in an Inf that was meant (%s); a softmax makes NaN of a row that is "
                 "all masked, and so does 0 x Inf",
                 mask_of(subject).text);
}

/* cuBLAS, whose arithmetic is known */

typedef struct {
    double product; /* of the factors and the length of the sum */
    double scale, addend;
    nt_phrase terms;
} product_bound;

static double scalar_or(const nt_op *op, const char *name, double otherwise)
{
    const nt_scalar *scalar = nt_op_scalar(op, name);
    return scalar && !scalar->text ? fabs(scalar->value) : otherwise;
}

static bool is_factor(const nt_operand *operand)
{
    bool vector = strcasecmp(operand->arg, "y") == 0 && operand->access == NT_READ;
    return vector || fnmatch("[abx]", operand->arg, FNM_CASEFOLD) == 0;
}

static bool is_scale(const nt_operand *operand)
{
    return strcmp(operand->arg, "alpha") == 0 || strcasestr(operand->arg, "scale");
}

static product_bound bound_product(const nt_subject *subject)
{
    const nt_op *op = subject->op;
    product_bound bound = {.product = 1, .scale = scalar_or(op, "alpha", 1)};
    double length = 1;
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        double magnitude = nt_scan_magnitude(input->before);
        if (!input->before || input->access == NT_WRITE)
            continue;
        if (is_factor(input)) {
            bound.product *= magnitude;
            length = (double)input->before->stats.elements;
            nt_add(&bound.terms, " x ", "%s", NUMBER(magnitude));
        } else if (is_scale(input)) {
            bound.scale *= nt_op_scalar(op, input->arg) ? 1 : magnitude;
        } else {
            bound.addend += magnitude * fmax(scalar_or(op, "beta", 1), 1);
        }
    }
    length = scalar_or(op, "k", subject->output->after->stats.elements == 1 ? length : 1);
    bound.product *= length;
    if (length != 1)
        nt_add(&bound.terms, " x ", "k %s", NUMBER(length));
    return bound;
}

bool nt_product_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    product_bound bound = bound_product(subject);
    double reach = bound.product * bound.scale + bound.addend;
    if (bound.scale != 1)
        nt_add(&bound.terms, " x ", "alpha %s", NUMBER(bound.scale));
    if (bound.addend > 0)
        nt_add(&bound.terms, " + ", "%s", NUMBER(bound.addend));
    return reach >= subject->limit && found(evidence, "its inputs are finite, and %s can reach %s",
                                            bound.terms.text, NUMBER(reach));
}

bool nt_accumulator_can_overflow(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_scalar *compute = nt_op_scalar(subject->op, "compute");
    const char *type = compute && compute->text ? compute->text : "";
    bool narrow = strcasestr(type, "fp16") || (strcasestr(type, "16F") && !strstr(type, "32"));
    product_bound bound = bound_product(subject);
    return narrow && bound.product >= nt_format_max(NT_FP16) &&
           found(evidence, "it sums in fp16, and %s can reach %s", bound.terms.text,
                 NUMBER(bound.product));
}

/* Opaque kernels, judged by their ranges */

bool nt_scalar_does_not_fit(const nt_subject *subject, nt_phrase *evidence)
{
    /* A large factor, such as a loss scale, is not cast; it leaves outputs near the limit. */
    nt_kind kind = subject->kinds == NT_KIND(NT_POS_INF) ? NT_POS_INF : NT_NEG_INF;
    const nt_scalar *scalar = nt_scalar_beyond(subject->op, subject->format, kind);
    return scalar && subject->kinds == NT_KIND(kind) &&
           !nt_is_near_limit(nt_scan_magnitude(subject->output->after), subject->format) &&
           found(evidence, "its argument %s is %s, which %s cannot hold", scalar->name,
                 NUMBER(scalar->value), subject->format_name);
}

bool nt_wider_input_does_not_fit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    double magnitude = input ? nt_scan_magnitude(input->before) : 0;
    return subject->out_of_range && input && magnitude > subject->limit &&
           found(evidence, "%s reaches %s in %s, which %s cannot hold", nt_operand_label(input),
                 NUMBER(magnitude), nt_format_name(input->format), subject->format_name);
}

bool nt_output_is_near_limit(const nt_subject *subject, nt_phrase *evidence)
{
    double magnitude = nt_scan_magnitude(subject->output->after);
    return subject->out_of_range && nt_is_near_limit(magnitude, subject->format) &&
           found(evidence, "its finite outputs reach %s", NUMBER(magnitude));
}

bool nt_input_is_near_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    return input && nt_is_near_limit(nt_scan_magnitude(input->before), subject->format) &&
           found(evidence, "%s already reaches %s", nt_operand_label(input),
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
           found(evidence, "its outputs had been rising, from %s to %s", NUMBER(last[-2].magnitude),
                 NUMBER(last->magnitude));
}

bool nt_factors_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    nt_factors factors = nt_largest_factors(subject->op);
    double product = factors.magnitudes[0] * factors.magnitudes[1];
    return subject->out_of_range && product >= subject->limit &&
           found(evidence, "%s and %s are finite, but %s x %s is %s", factors.names[0],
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
           found(evidence, "a sum of %s elements of %s, each up to %s, can reach %s", NUMBER(terms),
                 nt_operand_label(input), NUMBER(magnitude), NUMBER(terms * magnitude));
}

bool nt_square_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    if (!(subject->kinds & NT_KIND(NT_POS_INF)) || !input)
        return false;
    double magnitude = nt_scan_magnitude(input->before);
    double reach = magnitude * magnitude * terms_per_output(subject, input);
    return reach >= subject->limit &&
           found(evidence, "%s is up to %s, so its squares can come to %s", nt_operand_label(input),
                 NUMBER(magnitude), NUMBER(reach));
}

bool nt_exp_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_operand *input = nt_largest_input(subject->op, NULL);
    double edge = log(subject->limit);
    return subject->kinds & NT_KIND(NT_POS_INF) && input && input->before->stats.max > edge &&
           subject->output->after->stats.min >= 0 &&
           found(evidence, "no output is negative and %s reaches %s; exp() overflows %s from %s on",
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
        if (!nt_is_input(input))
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
           found(evidence, "no value is near the limit, and %s holds %s", nt_operand_label(input),
                 nt_say_counted(input->before->stats.zeros, "zero").text);
}

bool nt_made_nan(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->kinds & NT_KIND(NT_NAN) &&
           found(evidence, "its inputs are finite and far from the limit, as with 0/0 or the root "
                           "or log of a negative number");
}

bool nt_has_no_explanation(const nt_subject *subject, nt_phrase *evidence)
{
    return found(evidence, "its inputs are finite, and their ranges do not explain %s",
                 KINDS(subject->kinds));
}
