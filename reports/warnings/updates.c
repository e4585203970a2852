/* Updates of a lasting 16-bit tensor that are too small to change it. */
#include "reports/warnings/warnings.h"

#define LEAST_STEPS 3

/* A product such as weight decay rounds away in healthy runs too, and a copy from master weights
 * loses nothing. */
static bool adds_in_place(const nt_op *op)
{
    static const char *const stems[] = {"add", "sub", "addcmul", "addcdiv", "lerp"};
    return NT_MATCHES(op->site->stem, stems) || nt_op_is(op, NT_OPS(OPTIMIZER));
}

/* Kahan summation adds its remainder, unscaled, and keeps what rounds away for the next step. */
static bool is_compensated(const nt_op *op)
{
    const nt_scalar *alpha = nt_op_scalar(op, "alpha");
    const nt_operand *addend = nt_op_operand(op, "other");
    return addend && addend->role == NT_OPTIMIZER_STATE && (!alpha || alpha->value == 1);
}

static bool adds_nothing(const nt_op *op)
{
    static const char *const factors[] = {"alpha", "value", "weight", "lr", "other", "scalar"};
    for (size_t i = 0; i < NT_COUNT(factors); i++) {
        const nt_scalar *factor = nt_op_scalar(op, factors[i]);
        if (factor && !factor->text && factor->value == 0)
            return true;
    }
    return false;
}

static double learning_rate_at(const nt_process *process, int64_t step)
{
    const nt_step *ended = nt_process_step(process, step);
    return ended ? ended->facts.learning_rate : NAN;
}

/* A schedule begins and ends with steps that are meant to be tiny. */
static bool is_scheduled(const nt_site_tally *tally, const nt_pool *lost)
{
    uint64_t steps = 0;
    for (size_t i = 0; i < tally->stretches.count; i++)
        steps += tally->stretches.items[i].steps;
    const nt_process *process = lost->first->op->process;
    double last_rate = learning_rate_at(process, lost->last_step);
    bool warming_up = last_rate > learning_rate_at(process, lost->last_step - 1);
    return warming_up || 2 * lost->steps < steps;
}

void nt_warn_of_lost_updates(nt_findings *findings, const nt_site_tally *tally)
{
    nt_pool lost = nt_tally_lost_tail(tally);
    if (lost.steps < LEAST_STEPS)
        return;
    const nt_op *op = lost.first->op;
    const nt_operand *output = lost.first->output;
    bool is_weight = op->phase == NT_OPTIMIZER || output->role == NT_PARAMETER;
    if (!adds_in_place(op) || is_compensated(op) || adds_nothing(op) ||
        (is_weight && is_scheduled(tally, &lost)))
        return;

    const char *format = nt_format_name(output->format);
    double parts =
        2 * nt_format_min_normal(output->format) / nt_format_min_subnormal(output->format);
    nt_diagnosis diagnosis = {
        .cause = NT_PRECISION_LOSS,
        .deed =
            nt_say("lost %s of its updates to %s rounding", nt_say_share_lost(&lost).text, format),
        .evidence = nt_say("over %s, that share of a sample of the elements stayed as it was: %s "
                           "drops a change of less than about 1/%s of a value",
                           nt_say_counted(lost.steps, "step").text, format,
                           nt_say_count((uint64_t)parts).text),
        .remedy = nt_say("%s", op->phase == NT_OPTIMIZER
                                   ? "keep the weights in fp32 and use autocast, or use an "
                                     "optimizer with Kahan summation or stochastic rounding"
                                   : "keep the tensor that accumulates in fp32"),
    };
    nt_warn_of_pool(findings, &lost, NT_WEIGHT_LOST_UPDATES, &diagnosis);
}
