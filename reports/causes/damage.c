/* Sums up what a finding did to the tensors that last, once the trace has ended. */
#include "reports/causes/damage.h"

typedef struct {
    nt_map hit;         /* an operand of each name */
    const nt_op *first; /* that damaged anything, whichever finding is to blame */
} survey;

/* A buffer may hold a mask. */
static bool is_damage(const nt_operand *output)
{
    return nt_role_is_lasting(output->role) && output->wrote &&
           (output->role != NT_MODULE_BUFFER || output->wrote != NT_KIND(NT_NEG_INF));
}

static void survey_process(survey *found, const nt_process *process)
{
    const nt_op *op;
    for (uint64_t id = 0; (op = nt_map_next(&process->ops, &id));) {
        for (size_t i = 0; i < op->operands.count; i++) {
            nt_operand *output = &op->operands.items[i];
            if (output->name && output->wrote && nt_role_is_lasting(output->role))
                nt_map_put(&found->hit, nt_hash_text(0, output->name), output);
            if (is_damage(output) && nt_op_moment(op).phase != NT_SETUP &&
                (!found->first || nt_op_moment(op).step < nt_op_moment(found->first).step))
                found->first = op;
        }
    }
}

static survey survey_processes(const nt_finding *finding)
{
    survey found = {0};
    nt_map seen = {0};
    for (size_t i = 0; i <= finding->ways.count; i++) {
        nt_process *process = (i ? finding->ways.items[i - 1]->op : finding->origin.op)->process;
        if (!nt_map_get(&seen, (uintptr_t)process))
            survey_process(&found, process);
        nt_map_put(&seen, (uintptr_t)process, process);
    }
    nt_map_clear(&seen, NULL);
    return found;
}

/* As a weight that was loaded bad, or never written, is. */
static bool was_bad_from_the_start(const nt_origin *origin)
{
    return origin->beginning != NT_COMPUTED &&
           (nt_op_moment(origin->op).phase == NT_SETUP ||
            nt_role_is_lasting(nt_identity_of((nt_use){origin->op, origin->operand}).role));
}

nt_damage nt_damage_of(const nt_finding *finding)
{
    nt_damage damage = {.last_finite_step = -1, .last_finite_number = NT_NO_NUMBER};
    if (finding->severity != NT_FAULT)
        return damage;

    survey found = survey_processes(finding);
    for (size_t i = 0; i < finding->damaged.count; i++) {
        const nt_operand *hit = nt_map_get(&found.hit, nt_hash_text(0, finding->damaged.items[i]));
        if (!hit)
            continue;
        if (!damage.example || (hit->role == NT_PARAMETER && !damage.by_role[NT_PARAMETER]))
            damage.example = hit->name;
        damage.by_role[hit->role]++;
    }
    nt_map_clear(&found.hit, NULL);
    if (was_bad_from_the_start(&finding->origin))
        return damage;

    const nt_process *process = finding->origin.op->process;
    damage.is_spared = !found.first && !finding->damaged.count && process->ended &&
                       process->knows_parameters && process->habits.trains;
    if (found.first && finding->damaged.count) {
        nt_moment moment = nt_op_moment(found.first);
        damage.last_finite_step = moment.step - 1;
        if (moment.step && moment.number != NT_NO_NUMBER && moment.number != moment.step)
            damage.last_finite_number = moment.number - 1;
    }
    return damage;
}
