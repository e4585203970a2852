/* Evidence about an op that raised. */
#include "reports/causes/rules.h"
#include "reports/symbols/places.h"

#define LONGEST_TRAIL 32

typedef struct {
    const nt_operand *first, *second;
} pair;

static bool is_index(const nt_operand *operand)
{
    static const char *const args[] = {"ind*", "*mask", "condition", "offsets"};
    return !nt_format_is_float(operand->format) && NT_MATCHES(operand->arg, args);
}

/* Two operands that differ in format, floats if there are such. */
static pair find_mismatch(const nt_op *op)
{
    pair found = {0};
    for (size_t i = 0; i < op->operands.count; i++) {
        for (size_t j = i + 1; j < op->operands.count; j++) {
            const nt_operand *a = &op->operands.items[i], *b = &op->operands.items[j];
            if (!a->format || !b->format || a->format == b->format || is_index(a) || is_index(b) ||
                !nt_op_feeds(op, a, b))
                continue;
            if (nt_format_is_float(a->format) && nt_format_is_float(b->format))
                return (pair){a, b};
            found = found.first ? found : (pair){a, b};
        }
    }
    return found;
}

/* Most ops take mixed dtypes, and raise for other reasons. */
static bool complains_of_dtypes(const nt_op *op)
{
    static const char *const messages[] = {
        "*dtype*", "*calar type*", "*nput type*", "*same type*", "*result type*", "*data type*",
    };
    const char *exception = op->process->death.exception;
    return !exception || NT_MATCHES(exception, messages);
}

static bool on_same_line(const nt_site *a, const nt_site *b)
{
    return a->stack.count && b->stack.count &&
           a->stack.items[0].object == b->stack.items[0].object &&
           a->stack.items[0].offset == b->stack.items[0].offset;
}

static const nt_operand *input_in_same_format(nt_use output)
{
    nt_each_input(input, output.op, output.operand) {
        if (input->format == output.operand->format)
            return input;
    }
    return NULL;
}

/* Autocast's casts come just before the op that they are for, and from its line. */
static bool is_cast_for(nt_use cast, const nt_op *user)
{
    return nt_op_is(cast.op, NT_OPS(COPY)) && !input_in_same_format(cast) &&
           nt_op_is(user, NT_OPS(PRODUCT) | NT_OPS(ATTENTION)) &&
           on_same_line(cast.op->site, user->site);
}

/* Goes back through the ops that only kept the format that they were given. */
static nt_phrase say_where_from(nt_use input)
{
    const nt_op *giver = NULL;
    for (int hops = 0; input.operand && hops < LONGEST_TRAIL; hops++) {
        if (input.operand->name && nt_role_is_lasting(input.operand->role))
            return giver ? nt_say(", like %s, which %s read", input.operand->name,
                                  nt_say_site_in_module(giver->site).text)
                         : nt_say(", as the model keeps it");
        nt_use writer = nt_writer_of(input);
        if (!writer.op)
            return giver ? nt_say(", at least since %s", nt_say_site_in_module(giver->site).text)
                         : nt_say(", and came from no op in the trace");
        if (is_cast_for(writer, input.op))
            return nt_say(" from %s, whose inputs were cast there, as autocast does",
                          nt_say_site_in_module(input.op->site).text);
        giver = writer.op;
        input = (nt_use){giver, input_in_same_format(writer)};
    }
    return nt_say(" from %s", nt_say_site_in_module(giver->site).text);
}

static void add_dtype(nt_phrase *evidence, const nt_op *op, const nt_operand *operand)
{
    nt_add(evidence, "; ", "%s is %s%s", nt_operand_label(operand), nt_format_name(operand->format),
           say_where_from((nt_use){op, operand}).text);
}

bool nt_mixed_two_dtypes(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_op *op = subject->op;
    pair mixed = subject->origin->finite && op->failed ? find_mismatch(op) : (pair){0};
    if (!mixed.first || !complains_of_dtypes(op))
        return false;
    *evidence = (nt_phrase){""};
    add_dtype(evidence, op, mixed.first);
    add_dtype(evidence, op, mixed.second);
    return true;
}

bool nt_mixed_a_weight_with_another_dtype(const nt_subject *subject, nt_phrase *evidence)
{
    pair mixed = subject->origin->finite ? find_mismatch(subject->op) : (pair){0};
    return mixed.first && nt_op_is(subject->op, NT_OPS(PRODUCT)) &&
           (mixed.first->role == NT_PARAMETER || mixed.second->role == NT_PARAMETER) &&
           nt_mixed_two_dtypes(subject, evidence);
}

/* A kernel that is written for certain dtypes may refuse inputs that all agree. */
bool nt_refused_a_dtype(const nt_subject *subject, nt_phrase *evidence)
{
    static const char *const messages[] = {
        "*xpected scalar type*",
        "*not implemented for '*",
        "*scalar_type() ==*",
        "*dtype() ==*",
    };
    const nt_op *op = subject->op;
    const char *exception = op->process->death.exception;
    if (!subject->origin->finite || !op->failed || !exception || !NT_MATCHES(exception, messages))
        return false;
    *evidence = (nt_phrase){""};
    for (size_t i = 0; i < op->operands.count; i++) {
        if (nt_format_is_float(op->operands.items[i].format))
            add_dtype(evidence, op, &op->operands.items[i]);
    }
    return evidence->text[0];
}

bool nt_raised(const nt_subject *subject, nt_phrase *evidence)
{
    return subject->origin->finite &&
           nt_found(evidence, "no NaN or Inf went in, and no dtype seems to be at fault");
}
