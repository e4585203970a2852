/* What became of each value, once the trace has ended: damage, a warning, or only a note. */
#include "reports/replay/findings.h"

static bool is_overflow(const nt_lineage *value)
{
    return value->credible && value->origin.intent == NT_UNWANTED &&
           nt_cause_is_overflow(nt_diagnose(&value->origin).cause);
}

/* The weightiest overflow that this op took out of sight, or NULL. */
static const nt_lineage *escape_into(nt_op *op)
{
    nt_source source = op->site->source;
    if (op->coverage != NT_UNCHECKED || op->unwatched || source == NT_COPY || source == NT_MEMSET ||
        nt_op_is(op, NT_OPS(COLLECTIVE)))
        return NULL;

    const nt_lineage *best = NULL;
    for (size_t i = 0; i < op->operands.count; i++) {
        nt_operand *input = &op->operands.items[i];
        for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
            const nt_lineage *value =
                input->carries[kind] ? nt_lineage_read(op, input, kind) : NULL;
            if (value && nt_lineage_outranks(value, best) && is_overflow(value))
                best = value;
        }
    }
    return best;
}

/* Of the overflows in the latest step that had one, the first: the others may follow from it. */
const nt_lineage *nt_last_escape_before(const nt_op *op)
{
    const nt_lineage *best = NULL;
    nt_op *reader;
    for (uint64_t id = 0; (reader = nt_map_next(&op->process->ops, &id)) && id <= op->id;) {
        const nt_lineage *value = escape_into(reader);
        if (value && nt_lineage_outranks(value, best))
            best = value;
    }
    return best;
}

static bool is_settled(const nt_findings *findings, const nt_site *site)
{
    return nt_finding_at(findings, site) || nt_map_get(&findings->excused_sites, site->key);
}

/* Once a fault has struck, what overflows later in its process is no news. */
static bool follows_a_fault(const nt_findings *findings, const nt_op *op)
{
    for (size_t i = 0; i < findings->findings.count; i++) {
        const nt_finding *finding = findings->findings.items[i];
        if (finding->severity != NT_FAULT)
            continue;
        const nt_op *origin = finding->origin.op, *symptom = finding->symptom->op;
        bool struck_at_once = origin->step == symptom->step && origin->phase != NT_SETUP;
        const nt_op *struck = struck_at_once ? origin : symptom;
        if (struck->process == op->process ? struck->id < op->id
                                           : finding->victims.count && struck->step <= op->step)
            return true;
    }
    return false;
}

bool nt_is_accounted_for(const nt_findings *findings, const nt_op *op)
{
    return is_settled(findings, op->site) || follows_a_fault(findings, op);
}

static void warn_of_escapes(nt_findings *findings, const nt_process *process)
{
    nt_op *op;
    for (uint64_t id = 0; (op = nt_map_next(&process->ops, &id));) {
        const nt_lineage *escaped = escape_into(op);
        if (escaped && !nt_is_accounted_for(findings, escaped->origin.op) &&
            !nt_scaler_dealt_with(&escaped->origin))
            nt_warn_of_value(findings, escaped, 0);
    }
}

static nt_note_type type_of_note(const nt_origin *origin)
{
    if (origin->intent != NT_UNWANTED)
        return NT_NOTE_MASK;
    if (origin->beginning == NT_HOST_DATA)
        return NT_NOTE_INPUT;
    return nt_cause_is_overflow(nt_diagnose(origin).cause) ? NT_NOTE_OVERFLOW : NT_NOTE_OTHER;
}

static void note_births(nt_findings *findings, nt_map *noted, nt_op *op, nt_operand *output)
{
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (!(output->born & NT_KIND(kind)) || nt_map_get(noted, op->site->key))
            continue;
        const nt_lineage *value = nt_lineage_written(op, output, kind);
        if (value->origin.op != op || !value->credible || value->origin.beginning == NT_UNWRITTEN)
            continue;
        nt_note note = {.type = type_of_note(&value->origin), .origin = value->origin};
        if (note.type != NT_NOTE_MASK &&
            (follows_a_fault(findings, op) || nt_scaler_dealt_with(&note.origin)))
            continue;
        NT_APPEND(findings->notes, note);
        nt_map_put(noted, op->site->key, op);
    }
}

static int compare_notes(const void *left, const void *right)
{
    const nt_note *a = left, *b = right;
    int order = NT_ORDER(a->type, b->type);
    return order ? order : NT_ORDER(a->origin.op->id, b->origin.op->id);
}

static void add_damage(nt_finding *finding, const char *name)
{
    for (size_t i = 0; i < finding->damaged.count; i++) {
        if (strcmp(finding->damaged.items[i], name) == 0)
            return;
    }
    NT_APPEND(finding->damaged, name);
}

/* A way names only the first tensor that it reached, so the others are looked for. */
static void find_damage(nt_findings *findings, nt_op *op, nt_operand *output)
{
    bool lasting = output->role == NT_PARAMETER || output->role == NT_OPTIMIZER_STATE ||
                   output->role == NT_MODULE_BUFFER;
    for (nt_kind kind = 0; lasting && output->name && kind < NT_KIND_COUNT; kind++) {
        if (!(output->wrote & NT_KIND(kind)))
            continue;
        const nt_site *site = nt_lineage_written(op, output, kind)->origin.op->site;
        nt_finding *finding = nt_finding_at(findings, site);
        if (finding)
            add_damage(finding, output->name);
    }
}

static void judge_outputs(nt_findings *findings, nt_map *noted, const nt_process *process)
{
    nt_op *op;
    for (uint64_t id = 0; (op = nt_map_next(&process->ops, &id));) {
        for (size_t i = 0; i < op->operands.count; i++) {
            find_damage(findings, op, &op->operands.items[i]);
            if (op->operands.items[i].born && !is_settled(findings, op->site))
                note_births(findings, noted, op, &op->operands.items[i]);
        }
    }
}

void nt_judge_the_rest(nt_findings *findings, const nt_trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++)
        warn_of_escapes(findings, trace->processes.items[i]);

    nt_map noted = {0};
    for (size_t i = 0; i < trace->processes.count; i++)
        judge_outputs(findings, &noted, trace->processes.items[i]);
    nt_map_clear(&noted, NULL);
    NT_SORT(findings->notes, compare_notes);
}
