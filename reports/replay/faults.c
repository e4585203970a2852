/* Makes one finding of all the symptoms that lead back to one place. */
#include "reports/replay/passage.h"
#include "reports/replay/symptoms.h"

static bool reduces(const nt_lineage *value)
{
    const nt_lineage *input = value->previous;
    return input && input->op == value->op && input->operand->before && value->operand->after &&
           value->operand->after->stats.elements < input->operand->before->stats.elements;
}

/* A mask is not to blame for being used. The first op that reduced it is, else the last that
 * computed with it. */
static nt_origin blame_for_meant(const nt_lineage *value)
{
    const nt_lineage *blamed = NULL;
    for (const nt_lineage *hop = value; hop->previous; hop = hop->previous) {
        bool computed = hop->previous->op == hop->op && !nt_op_only_moves(hop->op);
        if (computed && (!blamed || reduces(hop)))
            blamed = hop;
    }
    if (!blamed)
        return value->origin;
    return (nt_origin){.op = blamed->op,
                       .operand = blamed->operand,
                       .kind = blamed->kind,
                       .intent = NT_MEANT,
                       .first_seen = blamed->operand->after,
                       .mask = value->origin.op};
}

/* After a fault, a value that cannot be traced is far likelier its consequence than a new fault. */
static nt_finding *earlier_fault(const nt_findings *findings, const nt_origin *origin)
{
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *finding = findings->findings.items[i];
        const nt_op *op = finding->origin.op;
        bool earlier =
            op->process == origin->op->process
                ? op->id < origin->op->id
                : nt_op_is(origin->op, NT_OPS(COLLECTIVE)) && op->step <= origin->op->step;
        if (earlier && finding->severity == NT_FAULT && !finding->provisional)
            return finding;
    }
    return NULL;
}

static bool is_from_outside(const nt_origin *origin)
{
    return origin->op->site->source == NT_ATEN &&
           (origin->beginning == NT_HOST_DATA || origin->beginning == NT_UNWRITTEN);
}

/* One bad tensor is one fault, however many ops read it. */
static nt_finding *finding_of(const nt_findings *findings, const nt_origin *origin)
{
    for (size_t i = 0; is_from_outside(origin) && i < findings->findings.count; i++) {
        const nt_origin *known = &findings->findings.items[i]->origin;
        if (is_from_outside(known) && known->op->process == origin->op->process &&
            known->operand->buffer == origin->operand->buffer)
            return findings->findings.items[i];
    }
    return nt_finding_at(findings, origin->op->site);
}

static void add_victim(nt_finding *finding, uint64_t rank)
{
    for (size_t i = finding->victims.count; i-- > 0;) {
        if (finding->victims.items[i] == rank)
            return;
    }
    NT_APPEND(finding->victims, rank);
}

static void add_way(nt_finding *finding, const nt_way *way, const nt_origin *origin)
{
    NT_APPEND(finding->ways, way);
    if (way->what == NT_LOSS && origin->op == finding->origin.op &&
        nt_op_moment(way->op).step == nt_op_moment(origin->op).step)
        finding->reached_loss_in_same_step = true;

    const nt_process *process = way->op->process;
    bool received = process != origin->op->process || nt_op_is(origin->op, NT_OPS(COLLECTIVE));
    if (received && process != finding->origin.op->process)
        add_victim(finding, process->rank);
    if (!nt_op_is(origin->op, NT_OPS(COLLECTIVE)))
        nt_map_put(&finding->makers, (uintptr_t)origin->op->process, origin->op->process);
}

/* Within a step, the rank that made a value tells its story better than one that received it. */
static bool is_first_symptom(const nt_finding *finding, const nt_way *way, const nt_origin *origin)
{
    if (finding->severity != NT_FAULT || !finding->symptom)
        return true;
    if (finding->origin.op->unwatched != origin->op->unwatched)
        return finding->origin.op->unwatched;
    if (way->op->process != origin->op->process)
        return nt_compare_ways(way, finding->symptom) < 0 &&
               nt_op_moment(way->op).step < nt_op_moment(finding->symptom->op).step;
    return nt_compare_ways(way, finding->symptom) < 0;
}

static void make_it_a_fault(nt_finding *finding, const nt_way *way)
{
    finding->severity = NT_FAULT;
    finding->symptom = way;
    finding->weight = 0;
    finding->count = 0;
}

nt_finding *nt_add_fault(nt_findings *findings, const nt_way *way, const nt_lineage *value)
{
    nt_origin origin = value->origin.intent == NT_MEANT ? blame_for_meant(value) : value->origin;
    bool untraced = nt_origin_is_unseen(&origin) && origin.intent != NT_MEANT;
    nt_finding *finding = untraced ? earlier_fault(findings, &origin) : NULL;
    if (finding) {
        add_way(finding, way, &origin);
        return finding;
    }

    const nt_lineage *escaped = untraced ? nt_last_escape_before(origin.op) : NULL;
    if (escaped)
        origin = escaped->origin;
    finding = finding_of(findings, &origin);
    if (!finding)
        finding = nt_new_finding(findings, origin.op->site, NT_FAULT);
    if (is_first_symptom(finding, way, &origin)) {
        make_it_a_fault(finding, way);
        nt_describe_finding(finding, &origin, value);
        finding->chain_broken = escaped != NULL;
        if (escaped)
            nt_add(&finding->diagnosis.doubt, "; ",
                   "the overflow passed into ops that were not checked, and the symptom came out "
                   "of such ops");
    }
    nt_map_put(&findings->findings_by_site, origin.op->site->key, finding);
    add_way(finding, way, &origin);
    nt_sort_findings(findings);
    return finding;
}

/* Every rank may crash in the same place. */
void nt_add_crash(nt_findings *findings, const nt_origin *origin)
{
    nt_finding *finding = nt_map_get(&findings->findings_by_site, origin->op->site->key);
    if (!finding || finding->severity != NT_CRASH) {
        finding = nt_new_finding(findings, origin->op->site, NT_CRASH);
        finding->origin = *origin;
        finding->diagnosis = nt_diagnose(origin);
    }
    finding->count++;
    nt_sort_findings(findings);
}

void nt_add_provisional_fault(nt_findings *findings, const nt_way *way, const nt_lineage *value)
{
    nt_finding *finding = nt_new_finding(findings, value->origin.op->site, NT_FAULT);
    finding->symptom = way;
    finding->provisional = true;
    nt_describe_finding(finding, &value->origin, value);
    nt_sort_findings(findings);
}
