/* Links a fault to an earlier warning whose results its origin computed with. */
#include "reports/warnings/warnings.h"

/* As much of an op as says where its inputs came from. */
typedef struct {
    const nt_site *site;
    nt_integers writers;
    const nt_finding *visited_for;
} node;

static void add_node(void *context, nt_op *op)
{
    nt_map *graph = context;
    if (!nt_map_get(graph, op->id)) {
        node *added = XCNEW(node);
        added->site = op->site;
        for (size_t i = 0; i < op->operands.count; i++) {
            const nt_operand *input = &op->operands.items[i];
            if (input->access != NT_WRITE && input->writer)
                NT_APPEND(added->writers, input->writer);
        }
        nt_map_put(graph, op->id, added);
    }
    nt_op_free(op);
}

static void free_node(void *pointer)
{
    node *freed = pointer;
    free(freed->writers.items);
    free(freed);
}

/* The warning that this op's site had earned by then, or NULL. */
static const nt_finding *warning_at(const nt_findings *findings, const node *at, uint64_t id,
                                    const nt_process *process)
{
    const nt_finding *finding = nt_map_get(&findings->findings_by_site, at->site->key);
    bool applies = finding && finding->severity == NT_WARNING &&
                   finding->origin.op->process == process && finding->origin.op->id <= id;
    return applies ? finding : NULL;
}

/* Breadth first, so that the nearest wins. */
static const nt_finding *warning_upstream(const nt_findings *findings, const nt_map *graph,
                                          const nt_finding *fault)
{
    const nt_op *origin = fault->origin.op;
    const nt_finding *warning = NULL;
    nt_integers queue = {0};
    NT_APPEND(queue, origin->id);
    for (size_t next = 0; next < queue.count && !warning; next++) {
        node *at = nt_map_get(graph, queue.items[next]);
        if (!at || at->visited_for == fault)
            continue;
        at->visited_for = fault;
        warning = warning_at(findings, at, queue.items[next], origin->process);
        for (size_t i = 0; i < at->writers.count; i++)
            NT_APPEND(queue, at->writers.items[i]);
    }
    free(queue.items);
    return warning;
}

static bool has_finding(const nt_findings *findings, const nt_process *process, nt_verdict severity)
{
    for (size_t i = 0; i < findings->findings.count; i++) {
        const nt_finding *finding = findings->findings.items[i];
        if (finding->severity == severity && finding->origin.op->process == process)
            return true;
    }
    return false;
}

void nt_link_warnings_to_faults(nt_findings *findings, nt_process *process)
{
    if (!has_finding(findings, process, NT_FAULT) || !has_finding(findings, process, NT_WARNING))
        return;

    /* The finite ops between the two have long left memory. If the file has gone, so has the
     * link, and nothing else. */
    nt_map graph = {0};
    nt_error ignored;
    nt_trace_revisit(process, add_node, &graph, &ignored);
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *fault = findings->findings.items[i];
        if (fault->severity == NT_FAULT && fault->origin.op->process == process)
            fault->fed_by = warning_upstream(findings, &graph, fault);
    }
    nt_map_clear(&graph, free_node);
}
