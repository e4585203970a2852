/* The list of findings: making, finding, ordering and freeing them. */
#include "reports/replay/symptoms.h"
#include "reports/symbols/names.h"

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

void nt_describe_finding(nt_finding *finding, const nt_origin *origin, const nt_lineage *value)
{
    finding->origin = *origin;
    finding->diagnosis = nt_diagnose(origin);
    finding->reached_loss_in_same_step = false;
    finding->chain_broken = false;
    finding->since_step = 0;
    if (origin->beginning == NT_COMPUTED && nt_op_is(origin->op, NT_OPS(COLLECTIVE)))
        finding->diagnosis = nt_diagnose_receipt(origin);
    copy_chain(finding, value);
    if (value->rival)
        nt_add(&finding->diagnosis.doubt, "; ",
               "a like value from %s met this one in a selection, and statistics cannot say which "
               "went on",
               nt_short_name(value->rival->site->name).text);
}

bool nt_is_same_place(const nt_site *a, const nt_site *b)
{
    if (a->source != NT_ATEN || !a->stack.count || !b->stack.count)
        return a->key == b->key;
    const nt_address *first = a->stack.items, *second = b->stack.items;
    return first->object == second->object && first->offset == second->offset &&
           strcmp(a->name, b->name) == 0 &&
           nt_hash_text(0, a->module) == nt_hash_text(0, b->module);
}

static const nt_site *forward_site(const nt_site *site)
{
    return site->forward ? site->forward : site;
}

/* A division by zero in the forward pass is one in the backward pass as well. */
nt_finding *nt_finding_at(const nt_findings *findings, const nt_site *site)
{
    nt_finding *finding = nt_map_get(&findings->findings_by_site, site->key);
    for (size_t i = 0; !finding && i < findings->findings.count; i++) {
        const nt_site *known = findings->findings.items[i]->origin.op->site;
        if (nt_is_same_place(forward_site(known), forward_site(site)))
            finding = findings->findings.items[i];
    }
    return finding;
}

nt_finding *nt_new_finding(nt_findings *findings, const nt_site *site, nt_verdict severity)
{
    nt_finding *finding = XCNEW(nt_finding);
    finding->severity = severity;
    NT_APPEND(findings->findings, finding);
    nt_map_put(&findings->findings_by_site, site->key, finding);
    return finding;
}

/* Ranks keep step with each other, though their hosts' clocks may not. */
int nt_compare_ways(const nt_way *a, const nt_way *b)
{
    const nt_process *first = a->op->process, *second = b->op->process;
    if (first == second)
        return NT_ORDER(a->op->id, b->op->id);
    nt_moment left = nt_op_moment(a->op), right = nt_op_moment(b->op);
    if (first->placement.attempt != second->placement.attempt)
        return NT_ORDER(first->placement.attempt, second->placement.attempt);
    if (first->rank != second->rank && left.step != right.step)
        return NT_ORDER(left.step, right.step);
    return NT_ORDER(a->time, b->time);
}

static int compare_findings(const void *left, const void *right)
{
    const nt_finding *a = *(nt_finding *const *)left, *b = *(nt_finding *const *)right;
    if (a->severity != b->severity)
        return -NT_ORDER(a->severity, b->severity);
    if (a->weight != b->weight)
        return -NT_ORDER(a->weight, b->weight);
    if (a->origin.op->unwatched != b->origin.op->unwatched) /* the other may be its recurrence */
        return a->origin.op->unwatched ? 1 : -1;
    if (a->severity == NT_CRASH)
        return NT_ORDER(a->origin.op->process->death.time, b->origin.op->process->death.time);
    int order = a->symptom && b->symptom ? nt_compare_ways(a->symptom, b->symptom) : 0;
    return order ? order : NT_ORDER(a->origin.op->id, b->origin.op->id);
}

void nt_sort_findings(nt_findings *findings)
{
    NT_SORT(findings->findings, compare_findings);
}

nt_finding *nt_add_warning(nt_findings *findings, nt_op *op, nt_operand *operand, int weight,
                           const nt_diagnosis *diagnosis)
{
    if (nt_map_get(&findings->findings_by_site, op->site->key))
        return NULL;
    nt_finding *finding = nt_new_finding(findings, op->site, NT_WARNING);
    finding->weight = weight;
    finding->origin = (nt_origin){.op = op, .operand = operand, .finite = true};
    finding->diagnosis = *diagnosis;
    op->kept = true;
    nt_sort_findings(findings);
    return finding;
}

nt_finding *nt_warn_of_value(nt_findings *findings, const nt_lineage *value, int weight)
{
    const nt_origin *origin = &value->origin;
    nt_finding *finding =
        nt_add_warning(findings, origin->op, origin->operand, weight, &(nt_diagnosis){0});
    if (!finding)
        return NULL;
    nt_describe_finding(finding, origin, value);
    nt_map_put(&finding->makers, (uintptr_t)origin->op->process, origin->op->process);
    return finding;
}

void nt_insert_finding(nt_findings *findings, size_t place, nt_finding *finding)
{
    NT_APPEND(findings->findings, finding);
    nt_finding **items = findings->findings.items;
    for (size_t i = findings->findings.count - 1; i > place; i--) {
        items[i] = items[i - 1];
        items[i - 1] = finding;
    }
}

static void free_finding(nt_finding *finding)
{
    nt_map_clear(&finding->makers, NULL);
    free(finding->chain.items);
    free(finding->ways.items);
    free(finding->damaged.items);
    free(finding->victims.items);
    free(finding);
}

void nt_drop_provisional_findings(nt_findings *findings)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *finding = findings->findings.items[i];
        if (finding->provisional) {
            nt_map_remove(&findings->findings_by_site, finding->origin.op->site->key);
            free_finding(finding);
        } else {
            findings->findings.items[kept++] = finding;
        }
    }
    findings->findings.count = kept;
}

void nt_findings_free(nt_findings *findings)
{
    for (size_t i = 0; i < findings->findings.count; i++)
        free_finding(findings->findings.items[i]);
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
    if (finding->since_step > moment.step && moment.phase != NT_SETUP) {
        if (moment.number != NT_NO_NUMBER)
            moment.number += finding->since_step - moment.step;
        moment.step = finding->since_step;
    }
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
