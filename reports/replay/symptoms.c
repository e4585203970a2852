/* Judges each way as the trace is read, and holds back those that what follows must decide. */
#include "reports/replay/symptoms.h"

typedef enum {
    FOR_STEP_END,
    FOR_UNSKIPPED_STEP, /* it was excused, and stays so until it recurs in a step that updates */
    FOR_TRACE_END,
} waiting;

typedef struct {
    nt_way *way;
    waiting until;
} held_way;

typedef NT_LIST(held_way) held_ways;

typedef struct {
    nt_harm harm;
    nt_kind kind; /* of the weightiest value that does as much */
    bool needs_peers;
} judgement;

static void hold(nt_findings *findings, nt_way *way, waiting until)
{
    uint64_t key = (uintptr_t)way->op->process;
    held_ways *held = nt_map_get(&findings->held_ways, key);
    if (!held) {
        held = XCNEW(held_ways);
        nt_map_put(&findings->held_ways, key, held);
    }
    NT_APPEND(*held, ((held_way){.way = way, .until = until}));
}

/* Other ranks' files can be relied on only once they have all been read. */
static const nt_lineage *value_of(nt_findings *findings, const nt_way *way, nt_kind kind)
{
    const nt_lineage *value = nt_way_value(way, kind);
    return value && findings->all_read ? nt_trace_to_sender(findings, value) : value;
}

static judgement weigh(nt_findings *findings, const nt_way *way)
{
    judgement worst = {.harm = NT_HARMLESS};
    nt_lineage best = {0};
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_lineage *value = value_of(findings, way, kind);
        if (!value)
            continue;
        worst.needs_peers |= !findings->all_read && nt_came_from_peer(value);
        nt_harm harm = nt_harm_of(way, value);
        if (harm == NT_HARMLESS_IF_SKIPPED && nt_scaler_dealt_with(&value->origin))
            harm = NT_HARMLESS;
        if (harm > worst.harm ||
            (harm == worst.harm && nt_lineage_outranks(value, best.op ? &best : NULL))) {
            worst.harm = harm;
            worst.kind = kind;
            best = *value;
        }
    }
    return worst;
}

static void convict(nt_findings *findings, const nt_way *way, judgement found)
{
    nt_add_fault(findings, way, value_of(findings, way, found.kind));
}

static bool is_from_aten(const nt_way *way, judgement found)
{
    return nt_way_value(way, found.kind)->origin.op->site->source == NT_ATEN;
}

/* With no framework to tell the phases, only a bad gradient shows that a skip may be coming. */
static bool may_be_skipped(const nt_findings *findings, const nt_way *way, judgement found)
{
    const nt_process *process = way->op->process;
    return process->knows_parameters &&
           (is_from_aten(way, found) || nt_has_bad_gradients(findings, process));
}

static void on_reached(void *context, nt_way *way)
{
    nt_findings *findings = context;
    if (way->what == NT_GRADIENT) {
        nt_skips_note_gradient(findings, way);
        return;
    }
    judgement found = weigh(findings, way);
    if (found.needs_peers || found.harm == NT_HARMLESS_IN_TRAINING)
        hold(findings, way, FOR_TRACE_END);
    else if (found.harm == NT_HARMLESS_IF_SKIPPED && may_be_skipped(findings, way, found))
        hold(findings, way, FOR_STEP_END);
    else if (found.harm != NT_HARMLESS)
        convict(findings, way, found);
}

static bool was_taken(const nt_step *step, const nt_way *way)
{
    for (size_t i = 0; i < step->ways.count; i++) {
        if (step->ways.items[i] == way->id)
            return true;
    }
    return false;
}

/* Returns whether the way must still be held. */
static bool review(nt_findings *findings, held_way *held, const nt_step *step, bool skipped)
{
    if (held->until == FOR_TRACE_END ||
        (held->until == FOR_UNSKIPPED_STEP && (skipped || !was_taken(step, held->way))))
        return true;
    judgement found = weigh(findings, held->way);
    if (found.harm == NT_HARMLESS)
        return false;
    if (is_from_aten(held->way, found)) {
        held->until = FOR_TRACE_END; /* its step may have ended early, or it is only a metric */
        return true;
    }
    if (skipped) {
        held->until = FOR_UNSKIPPED_STEP;
        return true;
    }
    convict(findings, held->way, found);
    return false;
}

static void on_step_ended(void *context, nt_process *process, const nt_step *step)
{
    nt_findings *findings = context;
    bool skipped = nt_skips_end_step(findings, process, step);
    held_ways *held = nt_map_get(&findings->held_ways, (uintptr_t)process);
    if (!held)
        return;
    size_t still_held = 0;
    for (size_t i = 0; i < held->count; i++) {
        if (review(findings, &held->items[i], step, skipped))
            held->items[still_held++] = held->items[i];
    }
    held->count = still_held;
}

static void on_op_read(void *context, nt_op *op)
{
    nt_findings *findings = context;
    findings->trains |= op->site->node != NULL;
    nt_collectives_note(findings, op);
}

nt_listener nt_findings_listener(nt_findings *findings)
{
    return (nt_listener){.context = findings,
                         .op_read = on_op_read,
                         .reached = on_reached,
                         .step_ended = on_step_ended};
}

/* A step that never ended was not seen to be skipped. A data loader's worker never trains, so
 * whether the program does is asked of the whole trace. */
static void judge_held(nt_findings *findings, const nt_process *process, bool from_peers)
{
    const held_ways *held = nt_map_get(&findings->held_ways, (uintptr_t)process);
    for (size_t i = 0; held && i < held->count; i++) {
        const nt_way *way = held->items[i].way;
        const nt_lineage *own = nt_way_weightiest(way);
        if (held->items[i].until == FOR_UNSKIPPED_STEP || !own ||
            nt_came_from_peer(own) != from_peers)
            continue;
        judgement found = weigh(findings, way);
        if (found.harm > (findings->trains ? NT_HARMLESS_IN_TRAINING : NT_HARMLESS))
            convict(findings, way, found);
    }
}

/* A step's grace lets the guilty rank's own record arrive. */
static bool is_overdue(const nt_way *way)
{
    bool is_damage =
        way->what == NT_PARAMETER || way->what == NT_OPTIMIZER_STATE || way->what == NT_LOSS;
    return is_damage && way->op->process->last_ended > way->op->step + 1;
}

void nt_judge_unclaimed_ways(nt_findings *findings, const nt_trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        const held_ways *held =
            nt_map_get(&findings->held_ways, (uintptr_t)trace->processes.items[i]);
        for (size_t j = 0; held && j < held->count; j++) {
            if (findings->findings.count && findings->findings.items[0]->severity == NT_FAULT)
                return;
            const nt_way *way = held->items[j].way;
            const nt_lineage *value = is_overdue(way) ? nt_way_weightiest(way) : NULL;
            if (value && nt_came_from_peer(value) && nt_harm_of(way, value) == NT_HARMFUL)
                nt_add_provisional_fault(findings, way, value);
        }
    }
}

/* Each rank's own faults come first, so that their victims can be put down to them. */
void nt_judge_held_ways(nt_findings *findings, const nt_trace *trace)
{
    findings->all_read = true;
    nt_drop_provisional_findings(findings);
    for (size_t i = 0; i < trace->processes.count; i++)
        judge_held(findings, trace->processes.items[i], false);
    for (size_t i = 0; i < trace->processes.count; i++) {
        judge_held(findings, trace->processes.items[i], true);
        nt_skips_finish(findings, trace->processes.items[i]);
    }
    for (size_t i = 0; i < trace->processes.count; i++)
        nt_judge_death(findings, trace->processes.items[i]);
    nt_forget_held_ways(findings);
}

static void free_held_ways(void *pointer)
{
    held_ways *held = pointer;
    free(held->items);
    free(held);
}

void nt_forget_held_ways(nt_findings *findings)
{
    nt_map_clear(&findings->held_ways, free_held_ways);
    nt_skips_forget(findings);
    nt_collectives_forget(findings);
}
