/* Fits a rule's words to the run: its formats, its GPU, and what it does already. */
#include "reports/causes/rules.h"

#define MOST_HOPS_TO_WHERE 8

typedef nt_phrase filler(const nt_subject *subject);

static bool is_narrow(nt_format format)
{
    return nt_format_is_float(format) && nt_format_max(format) <= nt_format_max(NT_FP16);
}

/* Where a CUDA program declares nothing, it cannot be told whether it trains. */
static bool may_train(const nt_subject *subject)
{
    return subject->op->site->source != NT_ATEN || subject->op->process->habits.trains;
}

static nt_phrase say_slow_down(const nt_subject *subject)
{
    const nt_habits *habits = &subject->op->process->habits;
    return nt_say("lower the learning rate%s", habits->clips ? "" : " or clip the gradients");
}

static nt_phrase or_wider(const nt_subject *subject)
{
    if (!is_narrow(subject->format) && !may_train(subject))
        return nt_say("; a wider format would only hide values this large, so check the weights");
    if (!is_narrow(subject->format))
        return nt_say("; values this large have diverged, so %s", say_slow_down(subject).text);

    double capability = subject->op->process->capability;
    const char *formats = capability > 0 && capability < 8 ? "fp32" : "bf16 or fp32";
    const nt_site *site = subject->op->site;
    if (nt_role_is_lasting(subject->output->role) && site->source == NT_ATEN)
        return nt_say(", or keep %s in %s", nt_operand_label(subject->output), formats);
    /* Casting the result back would only move the overflow to the cast. */
    if (site->source == NT_ATEN)
        return nt_say(", or keep this op and its result in %s", formats);
    return nt_say(", or run this op in %s", formats);
}

/* The format in which the divisor became zero. */
static nt_format format_of_zeros(const nt_subject *subject)
{
    const nt_zeros *zeros = &subject->zeros;
    const nt_operand *output = zeros->guard.op      ? zeros->guard.operand
                               : zeros->underflowed ? zeros->source.operand
                                                    : subject->output;
    return output->format;
}

static nt_phrase or_keep_fp32(const nt_subject *subject)
{
    if (!is_narrow(format_of_zeros(subject)))
        return (nt_phrase){""};
    if (nt_op_moment(subject->op).phase == NT_OPTIMIZER)
        return nt_say(", or keep the weights and the optimizer's state in fp32");
    return nt_say(", or compute it in fp32");
}

static nt_phrase lost_eps(const nt_subject *subject)
{
    return nt_say("eps %s is zero in %s", NUMBER(subject->zeros.eps),
                  nt_format_name(format_of_zeros(subject)));
}

/* A normal number, whose reciprocal is finite too. */
static nt_phrase least_eps(const nt_subject *subject)
{
    return nt_say("%s", is_narrow(format_of_zeros(subject)) ? "1e-4" : "1e-12");
}

static nt_phrase guard(const nt_subject *subject)
{
    const nt_site *site = subject->op->site;
    if (site->forward)
        return nt_say("keep the input of %s away from where its gradient is infinite, with a clamp "
                      "or an eps before it; masking its result does not help",
                      site->forward->name);
    if (subject->zeros.divisor && !nt_format_is_float(subject->zeros.divisor->format))
        return nt_say("clamp the count to 1 or more, or skip the term when it is 0");
    return nt_say("clamp the divisor or add an eps (%s or more); if it is a count, clamp it to 1",
                  least_eps(subject).text);
}

static bool scales_down(const nt_op *op)
{
    return (nt_op_is(op, NT_OPS(MULTIPLY)) && fabs(nt_scalar_or(op, "other", 1)) < 1) ||
           (nt_op_is(op, NT_OPS(DIVIDE)) && fabs(nt_scalar_or(op, "other", 1)) > 1);
}

/* Only a program that scales the logits afterwards gains by doing it first. */
static nt_phrase scale_first(const nt_subject *subject)
{
    nt_use reader = nt_first_reader_of(subject->use);
    bool scales_after = reader.op && scales_down(reader.op);
    return nt_say("%s", scales_after ? "scale the queries before the product, not after; " : "");
}

static nt_phrase kinds(const nt_subject *subject)
{
    return nt_say_kinds(subject->kinds);
}

static nt_phrase format(const nt_subject *subject)
{
    return nt_say("%s", subject->format_name);
}

static nt_phrase operand(const nt_subject *subject)
{
    return nt_say("%s", nt_label_of(subject->use));
}

static nt_phrase destination(const nt_subject *subject)
{
    return nt_say("%s", nt_label_of(nt_destination_of(subject->use)));
}

static const struct {
    const char *blank;
    filler *fill;
} blanks[] = {
    {"{kinds}", kinds},       {"{format}", format},
    {"{operand}", operand},   {"{destination}", destination},
    {"{or wider}", or_wider}, {"{or keep fp32}", or_keep_fp32},
    {"{lost eps}", lost_eps}, {"{least eps}", least_eps},
    {"{guard}", guard},       {"{scale first}", scale_first},
};

nt_phrase nt_fill_in(const char *pattern, const nt_subject *subject)
{
    nt_phrase phrase = {""};
    for (const char *blank; (blank = strchr(pattern, '{')); pattern = strchr(blank, '}') + 1) {
        nt_add(&phrase, "", "%.*s", (int)(blank - pattern), pattern);
        for (size_t i = 0; i < NT_COUNT(blanks); i++) {
            if (nt_starts_with(blank, blanks[i].blank))
                nt_add(&phrase, "", "%s", blanks[i].fill(subject).text);
        }
    }
    nt_add(&phrase, "", "%s", pattern);
    return phrase;
}

static bool is_discarded_in_forward(nt_use use)
{
    for (int hops = 0; use.op && hops < MOST_HOPS_TO_WHERE; hops++) {
        if (nt_op_is(use.op, NT_OPS(SELECT)) && !use.op->site->node && !nt_passed_on_by(use).op)
            return true;
        use = nt_next_use(use);
    }
    return false;
}

/* Values that have no gradient, such as the data, grow whatever the learning rate. */
static bool grew_by_training(const nt_subject *subject)
{
    const nt_site *site = subject->op->site;
    return (site->differentiated || site->node) && nt_growth_by_step(subject->use) > 0;
}

nt_phrase nt_remedy_for(const nt_rule *rule, const nt_subject *subject,
                        const nt_diagnosis *diagnosis)
{
    if (diagnosis->layers.factor > 0)
        return nt_fill_in("stop the growth, by scaling down or normalising what each layer passes "
                          "on{or wider}",
                          subject);
    if (subject->op->site->differentiated && subject->output->wrote &&
        is_discarded_in_forward(subject->use))
        return nt_say("clamp or mask the input of this op: discarding its result, as with where(), "
                      "still leaves NaN in the gradient");

    nt_phrase remedy = nt_fill_in(rule->remedy, subject);
    if (nt_cause_is_overflow(rule->cause) && is_narrow(subject->format) &&
        grew_by_training(subject))
        nt_add(&remedy, "; ", "to slow the growth, %s", say_slow_down(subject).text);
    return remedy;
}
