/* What else the trace says of a finding: when it was, under what settings, and in which rows. */
#include "reports/causes/circumstances.h"

#include "reports/symbols/callers.h"

static const nt_step *step_of(const nt_finding *finding)
{
    nt_moment moment = nt_op_moment(finding->origin.op);
    return moment.phase == NT_SETUP ? NULL
                                    : nt_process_step(finding->origin.op->process, moment.step);
}

static bool showed_in_same_step(const nt_finding *finding)
{
    return finding->symptom &&
           nt_op_moment(finding->symptom->op).step == nt_op_moment(finding->origin.op).step;
}

nt_facts nt_finding_facts(const nt_finding *finding)
{
    if (step_of(finding))
        return step_of(finding)->facts;
    if (showed_in_same_step(finding))
        return finding->symptom->facts;
    return (nt_facts){.learning_rate = NAN, .loss_scale = NAN};
}

/* Ops have no time of their own. */
double nt_finding_time(const nt_finding *finding)
{
    if (showed_in_same_step(finding))
        return finding->symptom->time;
    if (finding->severity == NT_CRASH)
        return finding->origin.op->process->death.time;
    return step_of(finding) ? step_of(finding)->time : 0;
}

const char *nt_finding_exception(const nt_finding *finding)
{
    const nt_way *symptom = finding->symptom;
    if (symptom && (symptom->what == NT_DEATH || symptom->op->failed))
        return symptom->op->process->death.exception;
    return finding->severity == NT_CRASH ? finding->origin.op->process->death.exception : NULL;
}

double nt_finding_growth_by_step(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    if (origin->finite || !nt_cause_is_overflow(finding->diagnosis.cause))
        return 0;
    return nt_growth_by_step((nt_use){origin->op, origin->operand});
}

/* Non-finite elements are found in the order of memory, so rows must lie in that order. */
static nt_rows rows_of(nt_use use, nt_kinds kinds)
{
    const nt_operand *operand = use.operand;
    const nt_scan *scan = operand->after ? operand->after : operand->before;
    size_t rank = operand->sizes.count;
    if (!scan || rank < 2 || scan->first_bad.count != rank || scan->last_bad.count != rank ||
        operand->strides.count != rank || nt_scan_kinds(scan) & ~kinds || nt_identity_of(use).role)
        return (nt_rows){0};
    for (size_t i = 1; i < rank; i++) {
        if (operand->sizes.items[i] > 1 && operand->strides.items[i] > operand->strides.items[0])
            return (nt_rows){0};
    }
    return (nt_rows){.first = scan->first_bad.items[0],
                     .last = scan->last_bad.items[0],
                     .of = operand->sizes.items[0],
                     .all = !nt_scan_has_finite(scan)};
}

/* Whether `fine` is `coarse` with its heads or tokens folded into the first dimension. */
static bool is_folded(nt_rows fine, nt_rows coarse)
{
    if (!coarse.of || coarse.of >= fine.of || fine.of % coarse.of)
        return false;
    uint64_t fold = fine.of / coarse.of;
    return fine.first / fold == coarse.first && fine.last / fold == coarse.last;
}

/* The batch is taken to be the first dimension. A product sees it folded, so a later op that has
 * the same rows unfolded tells its real size. */
nt_rows nt_finding_rows(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    if (origin->finite || origin->op->site->source != NT_ATEN || origin->op->phase != NT_FORWARD)
        return (nt_rows){0};
    nt_kinds kinds = origin->operand->born | NT_KIND(origin->kind);
    nt_use use = {origin->op, origin->operand};
    if (origin->beginning == NT_HOST_DATA && nt_entry_to_model(use).op)
        use = nt_entry_to_model(use); /* before that, it may be a single sample */
    nt_rows rows = rows_of(use, kinds);
    for (size_t i = 0; i < finding->chain.count; i++) {
        const nt_op *op = finding->chain.items[i].op;
        for (size_t j = 0; op->phase == NT_FORWARD && j < op->operands.count; j++) {
            nt_rows later = rows_of((nt_use){op, &op->operands.items[j]}, kinds | NT_KIND(NT_NAN));
            if (is_folded(rows, later))
                rows = later;
        }
    }
    return rows.of > 1 ? rows : (nt_rows){0};
}

/* Hugging Face's Trainer tests the loss only in order to filter it. */
static bool is_trainers_filter(const nt_op *op)
{
    static const char *const tests[] = {"isnan", "isinf"};
    static const char *const files[] = {"*/transformers/trainer.py"};
    const nt_frame *source = NT_MATCHES(op->site->stem, tests) ? nt_site_source(op->site) : NULL;
    return source && NT_MATCHES(source->file, files) && !nt_op_is_finite(op);
}

bool nt_log_hides(const nt_finding *finding)
{
    for (size_t i = 0; i < finding->ways.count; i++) {
        const nt_way *way = finding->ways.items[i];
        const nt_op *op;
        for (uint64_t id = way->op->id;
             way->what == NT_LOSS && (op = nt_map_next(&way->op->process->ops, &id));) {
            if (is_trainers_filter(op))
                return true;
        }
    }
    return false;
}
