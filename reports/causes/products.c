/* Evidence that a product of matrices, by cuBLAS or ATen, can reach its format's limit. */
#include <fnmatch.h>

#include "reports/causes/rules.h"

#define MOST_OPS_TO_SOFTMAX 8 /* scaling, a bias, a mask, a cast */

typedef struct {
    double product; /* of the factors and the length of the sum */
    double scale, addend;
    nt_phrase terms;
} product_bound;

static double size_of(const nt_op *op, const char *scalar, double otherwise)
{
    return fabs(nt_scalar_or(op, scalar, otherwise));
}

static bool is_scale(const nt_operand *operand)
{
    return strcmp(operand->arg, "alpha") == 0 || strcasestr(operand->arg, "scale");
}

static bool is_factor(const nt_op *op, const nt_operand *operand)
{
    static const char *const never[] = {"bias", "value", "*mask", "*bias", "*scale*"};
    static const char *const add_to_self[] = {"add*", "badd*"};
    if (op->site->source == NT_ATEN)
        return !NT_MATCHES(operand->arg, never) && nt_format_is_float(operand->format) &&
               !(NT_MATCHES(op->site->stem, add_to_self) && strcmp(operand->arg, "self") == 0);
    bool vector = strcasecmp(operand->arg, "y") == 0 && operand->access == NT_READ;
    return vector || fnmatch("[abx]", operand->arg, FNM_CASEFOLD) == 0;
}

/* How many products are summed into each output. `factor` is the first. */
static double length_of_sum(const nt_subject *subject, const nt_operand *factor)
{
    const nt_operand *filter = nt_op_operand(subject->op, "weight");
    bool is_dot = subject->output->after->stats.elements == 1;
    if (subject->op->site->source != NT_ATEN)
        return size_of(subject->op, "k", is_dot ? (double)factor->before->stats.elements : 1);
    if (filter && filter->before && filter->sizes.count > 2)
        return (double)filter->before->stats.elements / fmax((double)filter->sizes.items[0], 1);
    return factor->sizes.count ? (double)factor->sizes.items[factor->sizes.count - 1] : 1;
}

static product_bound bound_product(const nt_subject *subject)
{
    const nt_op *op = subject->op;
    product_bound bound = {.product = 1, .scale = size_of(op, "alpha", 1)};
    double length = 0;
    int factors = 0;
    nt_each_input(input, op, subject->output) {
        double magnitude = nt_scan_magnitude(input->before);
        if (is_factor(op, input) && factors++ < 2) {
            bound.product *= magnitude;
            length = length > 0 ? length : length_of_sum(subject, input);
            nt_add(&bound.terms, " x ", "%s", NUMBER(magnitude));
        } else if (is_scale(input)) {
            bound.scale *= nt_op_scalar(op, input->arg) ? 1 : magnitude;
        } else if (!is_factor(op, input) && !nt_op_is(op, NT_OPS(ATTENTION))) {
            bound.addend += magnitude * fmax(size_of(op, "beta", 1), 1);
        }
    }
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
    return reach >= subject->limit &&
           nt_found(evidence, "its inputs are finite, and %s can reach %s", bound.terms.text,
                    NUMBER(reach));
}

bool nt_accumulator_can_overflow(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_scalar *compute = nt_op_scalar(subject->op, "compute");
    const char *type = compute && compute->text ? compute->text : "";
    bool narrow = strcasestr(type, "fp16") || (strcasestr(type, "16F") && !strstr(type, "32"));
    product_bound bound = bound_product(subject);
    return narrow && bound.product >= nt_format_max(NT_FP16) &&
           nt_found(evidence, "it sums in fp16, and %s can reach %s", bound.terms.text,
                    NUMBER(bound.product));
}

static bool feeds_a_softmax(nt_use output)
{
    for (int hops = 0; output.op && hops < MOST_OPS_TO_SOFTMAX; hops++) {
        nt_use reader = nt_first_reader_of(output);
        if (!reader.op || nt_op_is(reader.op, NT_OPS(PRODUCT)))
            return false;
        if (nt_op_is(reader.op, NT_OPS(SOFTMAX)))
            return true;
        output = nt_passed_on_by(reader);
    }
    return false;
}

/* Attention's logits are a batch of products of two activations, on their way to a softmax. */
bool nt_logits_can_reach_limit(const nt_subject *subject, nt_phrase *evidence)
{
    nt_each_input(input, subject->op, subject->output) {
        bool is_weight = nt_identity_of((nt_use){subject->op, input}).role == NT_PARAMETER;
        if (is_factor(subject->op, input) && (is_weight || input->sizes.count < 3))
            return false;
    }
    return subject->op->phase != NT_BACKWARD &&
           (nt_op_is(subject->op, NT_OPS(ATTENTION)) || feeds_a_softmax(subject->use)) &&
           nt_product_can_reach_limit(subject, evidence);
}
