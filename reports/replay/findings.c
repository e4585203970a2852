/* Makes one finding of all the symptoms that lead back to one site. */
#include "reports/replay/findings.h"

static void copy_chain(nt_finding *finding, const nt_lineage *value)
{
    finding->chain.count = 0;
    for (; value && value->op != finding->origin.op; value = value->previous) {
        size_t count = finding->chain.count;
        if (!count || finding->chain.items[count - 1].op != value->op)
            NT_APPEND(finding->chain, ((nt_hop){.op = value->op, .kind = value->kind}));
        finding->chain.items[finding->chain.count - 1].gap += value->gap;
    }
    nt_hop *hops = finding->chain.items;
    for (size_t i = 0, j = finding->chain.count; i + 1 < j; i++, j--) {
        nt_hop swapped = hops[i];
        hops[i] = hops[j - 1];
        hops[j - 1] = swapped;
    }
}

static void describe(nt_finding *finding, const nt_origin *origin, const nt_lineage *value)
{
    finding->origin = *origin;
    finding->diagnosis = nt_diagnose(origin);
    finding->reached_loss_in_same_step = false;
    finding->chain_broken = false;
    copy_chain(finding, value);
}

static nt_finding *new_finding(nt_findings *findings, const nt_site *site, nt_verdict severity)
{
    nt_finding *finding = XCNEW(nt_finding);
    finding->severity = severity;
    NT_APPEND(findings->findings, finding);
    nt_map_put(&findings->findings_by_site, site->key, finding);
    return finding;
}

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
        nt_source source = hop->op->site->source;
        bool computed = hop->previous->op == hop->op && source != NT_COPY && source != NT_API;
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

static int compare_ways(const nt_way *a, const nt_way *b)
{
    if (a->op->process == b->op->process)
        return NT_ORDER(a->op->id, b->op->id);
    return NT_ORDER(a->time, b->time);
}

static int compare_findings(const void *left, const void *right)
{
    const nt_finding *a = *(nt_finding *const *)left, *b = *(nt_finding *const *)right;
    if (a->severity != b->severity)
        return -NT_ORDER(a->severity, b->severity);
    if (a->weight != b->weight)
        return -NT_ORDER(a->weight, b->weight);
    int order = a->symptom && b->symptom ? compare_ways(a->symptom, b->symptom) : 0;
    return order ? order : NT_ORDER(a->origin.op->id, b->origin.op->id);
}

/* After a fault, a value that cannot be traced is far likelier its consequence than a new fault. */
static nt_finding *earlier_fault(const nt_findings *findings, const nt_origin *origin)
{
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *finding = findings->findings.items[i];
        const nt_op *op = finding->origin.op;
        if (op->process == origin->op->process && op->id < origin->op->id)
            return finding;
    }
    return NULL;
}

static void add_way(nt_finding *finding, const nt_way *way, const nt_origin *origin)
{
    NT_APPEND(finding->ways, way);
    if (way->what == NT_LOSS && origin->op == finding->origin.op &&
        nt_op_moment(way->op).step == nt_op_moment(origin->op).step)
        finding->reached_loss_in_same_step = true;
}

void nt_add_fault(nt_findings *findings, const nt_way *way, const nt_lineage *value)
{
    nt_origin origin = value->origin.intent == NT_MEANT ? blame_for_meant(value) : value->origin;
    bool untraced = nt_origin_is_unseen(&origin) && origin.intent != NT_MEANT;
    nt_finding *finding = untraced ? earlier_fault(findings, &origin) : NULL;
    if (finding) {
        add_way(finding, way, &origin);
        return;
    }

    const nt_lineage *escaped = untraced ? nt_last_escape_before(origin.op) : NULL;
    if (escaped)
        origin = escaped->origin;
    finding = nt_map_get(&findings->findings_by_site, origin.op->site->key);
    if (!finding)
        finding = new_finding(findings, origin.op->site, NT_FAULT);
    if (!finding->symptom || compare_ways(way, finding->symptom) < 0) {
        finding->symptom = way;
        describe(finding, &origin, value);
        finding->chain_broken = escaped != NULL;
        if (escaped)
            nt_add(&finding->diagnosis.doubt, "; ",
                   "the overflow passed into ops that were not checked, and the symptom came out "
                   "of such ops");
    }
    add_way(finding, way, &origin);
    NT_SORT(findings->findings, compare_findings);
}

nt_finding *nt_add_warning(nt_findings *findings, nt_op *op, nt_operand *operand, int weight,
                           const nt_diagnosis *diagnosis)
{
    if (nt_map_get(&findings->findings_by_site, op->site->key))
        return NULL;
    nt_finding *finding = new_finding(findings, op->site, NT_WARNING);
    finding->weight = weight;
    finding->origin = (nt_origin){.op = op, .operand = operand, .finite = true};
    finding->diagnosis = *diagnosis;
    op->kept = true;
    NT_SORT(findings->findings, compare_findings);
    return finding;
}

nt_finding *nt_warn_of_value(nt_findings *findings, const nt_lineage *value, int weight)
{
    const nt_origin *origin = &value->origin;
    nt_finding *finding =
        nt_add_warning(findings, origin->op, origin->operand, weight, &(nt_diagnosis){0});
    if (finding)
        describe(finding, origin, value);
    return finding;
}

void nt_findings_free(nt_findings *findings)
{
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *finding = findings->findings.items[i];
        free(finding->chain.items);
        free(finding->ways.items);
        free(finding->damaged.items);
        free(finding);
    }
    nt_forget_held_ways(findings);
    nt_map_clear(&findings->findings_by_site, NULL);
    nt_map_clear(&findings->excused_sites, NULL);
    free(findings->findings.items);
    free(findings->notes.items);
}

nt_moment nt_finding_moment(const nt_finding *finding)
{
    nt_moment moment = nt_op_moment(finding->origin.op);
    if (moment.phase == NT_NO_PHASE && finding->reached_loss_in_same_step)
        moment.phase = NT_FORWARD;
    return moment;
}

uint64_t nt_finding_count(const nt_finding *finding)
{
    uint64_t count = finding->count;
    for (size_t i = 0; i < finding->ways.count; i++)
        count += finding->ways.items[i]->count;
    return count;
}

int64_t nt_finding_last_step(const nt_finding *finding)
{
    int64_t last = nt_op_moment(finding->origin.op).step;
    if (finding->last_step > last)
        last = finding->last_step;
    for (size_t i = 0; i < finding->ways.count; i++) {
        const nt_way *way = finding->ways.items[i];
        int64_t first = nt_op_moment(way->op).step;
        int64_t step = way->last_step > first ? way->last_step : first;
        if (step > last)
            last = step;
    }
    return last;
}
