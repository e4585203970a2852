#include "tracer/recorder/facts.h"

#include <string.h>

static const char *const names[] = {
    [NT_LEARNING_RATE] = "learning_rate",
    [NT_LOSS_SCALE] = "loss_scale",
    [NT_FOUND_INF] = "found_inf",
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
