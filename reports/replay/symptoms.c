/* Judges each value that reached a role, a check or a read-back: is it a symptom? */
#include "reports/replay/findings.h"

/* A read-back that is harmless for as long as the steps in which it happens are skipped. */
typedef struct {
    nt_way *way;
    bool excused; /* else its step has not ended yet */
} held_way;

/* What is known of one process's loss scaling. It exists once a gradient was not finite. */
typedef struct {
    NT_LIST(nt_way *) new_gradients; /* since the last step ended */
    NT_LIST(held_way) held;
} scaling;

static const nt_lineage *lineage_of(const nt_way *way, nt_kind kind)
{
    nt_operand *operand = way->operand;
    if (operand->wrote & NT_KIND(kind))
        return nt_lineage_written(way->op, operand, kind);
    return nt_lineage_read(way->op, operand, kind);
}

static bool is_symptom(const nt_way *way, const nt_lineage *value)
{
    bool unwanted = value->origin.intent == NT_UNWANTED;
    bool only_moved = !value->used && value->origin.beginning != NT_LOST;
    switch (way->what) {
    case NT_LOSS:
    case NT_CHECK:
        return true;
    case NT_PARAMETER:
    case NT_OPTIMIZER_STATE:
        /* What set-up leaves there may yet be replaced; if not, the loss will show it. */
        return nt_op_moment(way->op).phase != NT_SETUP && (unwanted || value->used) &&
               !(only_moved && value->origin.beginning == NT_UNWRITTEN);
    case NT_MODULE_BUFFER:
        return unwanted && !(only_moved && value->origin.beginning != NT_HOST_DATA);
    case NT_READ_BACK:
        return unwanted && !only_moved;
    default:
        return false;
    }
}

/* The weightiest of the way's values, or of those that are symptoms; NULL if there is none. */
static const nt_lineage *weightiest(const nt_way *way, bool symptoms_only)
{
    const nt_lineage *best = NULL;
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_lineage *value = way->kinds & NT_KIND(kind) ? lineage_of(way, kind) : NULL;
        if (!value || !value->credible || (symptoms_only && !is_symptom(way, value)))
            continue;
        if (nt_lineage_outranks(value, best))
            best = value;
    }
    return best;
}

static void judge(nt_findings *findings, const nt_way *way)
{
    const nt_lineage *value = weightiest(way, true);
    if (value)
        nt_add_fault(findings, way, value);
}

static scaling *scaling_of(const nt_findings *findings, const nt_process *process)
{
    return nt_map_get(&findings->scalings, (uintptr_t)process);
}

static void on_reached(void *context, nt_way *way)
{
    nt_findings *findings = context;
    const nt_process *process = way->op->process;
    scaling *state = scaling_of(findings, process);

    if (way->what == NT_GRADIENT) {
        if (!state) {
            state = XCNEW(scaling);
            nt_map_put(&findings->scalings, (uintptr_t)process, state);
        }
        NT_APPEND(state->new_gradients, way);
    } else if (way->what == NT_READ_BACK && state && process->knows_parameters) {
        NT_APPEND(state->held, (held_way){.way = way});
    } else {
        judge(findings, way);
    }
}

static bool was_taken(const nt_step *step, const nt_way *way)
{
    for (size_t i = 0; i < step->ways.count; i++) {
        if (step->ways.items[i] == way->id)
            return true;
    }
    return false;
}

static bool was_skipped(const nt_process *process, const nt_step *step, const scaling *state)
{
    bool bad_gradients = state->new_gradients.count > 0;
    for (size_t i = 0; i < step->ways.count; i++) {
        const nt_way *way = nt_map_get(&process->ways, step->ways.items[i]);
        bad_gradients |= way && way->what == NT_GRADIENT;
    }
    return process->knows_parameters && bad_gradients && !step->updated;
}

/* The scaler dealt with these overflows, so they need neither a note nor a warning. */
static void excuse_gradients(nt_findings *findings, const scaling *state)
{
    for (size_t i = 0; i < state->new_gradients.count; i++) {
        const nt_lineage *value = weightiest(state->new_gradients.items[i], false);
        if (value && nt_cause_is_overflow(nt_diagnose(&value->origin).cause))
            nt_map_put(&findings->excused_sites, value->origin.op->site->key, findings);
    }
}

static void on_step_ended(void *context, nt_process *process, const nt_step *step)
{
    nt_findings *findings = context;
    scaling *state = scaling_of(findings, process);
    if (!state)
        return;

    bool skipped = was_skipped(process, step, state);
    findings->skipped_steps += skipped;
    if (skipped)
        excuse_gradients(findings, state);
    state->new_gradients.count = 0;

    size_t still_held = 0;
    for (size_t i = 0; i < state->held.count; i++) {
        held_way held = state->held.items[i];
        if (!skipped && (!held.excused || was_taken(step, held.way)))
            judge(findings, held.way);
        else
            state->held.items[still_held++] = (held_way){.way = held.way, .excused = true};
    }
    state->held.count = still_held;
}

static void on_op_read(void *context, nt_op *op)
{
    (void)context;
    (void)op;
}

nt_listener nt_findings_listener(nt_findings *findings)
{
    return (nt_listener){.context = findings,
                         .op_read = on_op_read,
                         .reached = on_reached,
                         .step_ended = on_step_ended};
}

/* A step that never ended was not seen to be skipped. */
void nt_judge_held_ways(nt_findings *findings)
{
    scaling *state;
    for (uint64_t key = 0; (state = nt_map_next(&findings->scalings, &key));) {
        for (size_t i = 0; i < state->held.count; i++) {
            if (!state->held.items[i].excused)
                judge(findings, state->held.items[i].way);
        }
    }
    nt_forget_held_ways(findings);
}

static void free_scaling(void *pointer)
{
    scaling *state = pointer;
    free(state->new_gradients.items);
    free(state->held.items);
    free(state);
}

void nt_forget_held_ways(nt_findings *findings)
{
    nt_map_clear(&findings->scalings, free_scaling);
}
