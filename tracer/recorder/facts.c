#include "tracer/recorder/facts.h"

#include <math.h>
#include <string.h>

static const char *const names[] = {
    [NT_LEARNING_RATE] = "learning_rate",
    [NT_LOSS_SCALE] = "loss_scale",
    [NT_FOUND_INF] = "found_inf",
    [NT_COMPILED] = "compiled",
};

static void set(nt_facts *facts, nt_fact fact, double value)
{
    facts->of[fact].value = value;
    facts->of[fact].known = true;
}

void nt_facts_set(nt_facts *facts, const char *name, double value)
{
    for (nt_fact fact = 0; fact < NT_FACT_COUNT; fact++) {
        if (strcmp(name, names[fact]) == 0)
            set(facts, fact, value);
    }
}

void nt_facts_read_op(nt_facts *facts, const nt_op *op)
{
    if (strcmp(op->site->name, "aten::_amp_update_scale_") != 0)
        return;
    nt_array_each(operand, &op->operands) {
        if (operand->before && strcmp(operand->arg, "found_inf") == 0)
            set(facts, NT_FOUND_INF, operand->before->stats.max > 0);
        if (operand->before && operand->after && strcmp(operand->arg, "self") == 0) {
            set(facts, NT_LOSS_SCALE, operand->before->stats.max);
            facts->next_loss_scale = operand->after->stats.max;
        }
    }
}

void nt_facts_next_step(nt_facts *facts)
{
    facts->of[NT_FOUND_INF].known = false;
    if (facts->next_loss_scale != 0)
        set(facts, NT_LOSS_SCALE, facts->next_loss_scale);
    facts->next_loss_scale = 0;
}

nt_json *nt_facts_encode(const nt_facts *facts)
{
    nt_json *encoded = nt_json_object();
    for (nt_fact fact = 0; fact < NT_FACT_COUNT; fact++) {
        if (facts->of[fact].known)
            nt_json_put(encoded, names[fact], nt_json_number(facts->of[fact].value));
    }
    return encoded;
}

static double only_value(const nt_stats *stats)
{
    if (stats->non_finite[NT_NAN])
        return NAN;
    if (nt_stats_kinds(stats))
        return stats->non_finite[NT_POS_INF] ? INFINITY : -INFINITY;
    return stats->max;
}

void nt_loss_read_op(nt_loss *loss, const nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        const nt_scan *scan = operand->after ? operand->after : operand->before;
        if (operand->role != NT_ROLE_LOSS || !scan || scan->stats.elements != 1)
            continue;
        if (strcmp(op->site->name, "aten::ones_like") == 0) {
            loss->sum_of_roots += only_value(&scan->stats);
            loss->has_root = true;
        } else {
            loss->declared = only_value(&scan->stats);
            loss->has_declared = true;
        }
    }
}

bool nt_loss_of_step(const nt_loss *loss, const nt_facts *facts, double *value)
{
    double scale = facts->of[NT_LOSS_SCALE].known ? facts->of[NT_LOSS_SCALE].value : 1;
    *value = loss->has_declared ? loss->declared : loss->sum_of_roots / scale;
    return loss->has_declared || (loss->has_root && scale != 0);
}
