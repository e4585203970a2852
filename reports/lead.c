#include "reports/lead.h"

#include "reports/report.h"

static int64_t number_of(nt_moment moment)
{
    return moment.number == NT_NO_NUMBER ? moment.step : moment.number;
}

static const nt_carry *first_carry(const nt_operand *operand)
{
    for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (operand->carries[kind])
            return operand->carries[kind];
    }
    return NULL;
}

/* Follows the op's non-finite input back, to the operand in which it came from outside. NULL if
 * some op made it. */
static const nt_operand *entrance_before(const nt_op *op)
{
    while (op) {
        const nt_operand *input = NULL;
        for (size_t i = 0; !input && i < op->operands.count; i++)
            input = first_carry(&op->operands.items[i]) ? &op->operands.items[i] : NULL;
        const nt_carry *carry = input ? first_carry(input) : NULL;
        if (!carry || carry->unwritten)
            return NULL;
        if (!carry->from.count)
            return input;
        uint64_t writer = carry->from.items[0].op;
        op = writer < op->id ? nt_process_op(op->process, writer) : NULL;
    }
    return NULL;
}

static bool is_from_set_up(const nt_process *process, const nt_operand *operand)
{
    const nt_numbering *numbering = nt_process_numbering(process);
    return numbering && operand->buffer && operand->buffer < numbering->first_buffer;
}

/* An Inf from outside can look like a mask, and the op that used it is then the origin. */
static nt_whereabouts whereabouts_of(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    const nt_op *op = origin->op;
    if (op->unwatched)
        return NT_IN_WATCHED_STEP;
    bool is_fused = op->process->compiles && !nt_starts_with(op->site->name, "aten::");
    if (is_fused)
        return NT_IN_COMPILED_CODE;
    if (finding->severity == NT_CRASH || (origin->beginning == NT_COMPUTED && !origin->mask))
        return NT_IN_SIGHT;

    const nt_operand *entrance = entrance_before(origin->mask ? origin->mask : op);
    if (entrance && is_from_set_up(op->process, entrance))
        return NT_BEFORE_THE_RUN;
    if (op->process->compiles) /* a backend's own kernels leave no writer */
        return NT_IN_COMPILED_CODE;
    return entrance ? NT_IN_OUTSIDE_DATA : NT_IN_SIGHT;
}

/* A fault that was caught in full when it came again leads the report, but is not the first. */
static const nt_finding *first_failure(const nt_report *report)
{
    const nt_finding *first = NULL;
    for (size_t i = 0; i < report->found.findings.count; i++) {
        const nt_finding *finding = report->found.findings.items[i];
        if (finding->severity < NT_CRASH)
            break;
        if (!first || (finding->origin.op->unwatched &&
                       nt_finding_moment(finding).step < nt_finding_moment(first).step))
            first = finding;
    }
    return first;
}

static uint64_t python_line_of(const nt_site *site)
{
    const nt_address *innermost = site->stack.items;
    return site->stack.count && innermost->object->is_script ? innermost->offset : 0;
}

bool nt_report_lead(const nt_report *report, nt_lead *lead)
{
    static const char *const signs[] = {
        [NT_NAN] = "NaN", [NT_POS_INF] = "+Inf", [NT_NEG_INF] = "-Inf"};
    const nt_finding *finding = first_failure(report);
    if (!finding)
        return false;
    const nt_op *op = finding->origin.op;
    nt_moment moment = nt_finding_moment(finding);
    int64_t step = number_of(moment);
    int64_t shown = finding->symptom ? number_of(nt_op_moment(finding->symptom->op)) : step;
    *lead =
        (nt_lead){.step = step,
                  .symptom_step = shown > step ? shown : step,
                  .first_number = step - moment.step,
                  .origin = whereabouts_of(finding),
                  .op = op->site->name,
                  .rank = op->process->rank,
                  .op_id = op->id,
                  .line = python_line_of(op->site),
                  .sign = finding->severity == NT_CRASH ? "raises" : signs[finding->origin.kind]};
    return true;
}

int64_t nt_report_progress(const nt_report *report)
{
    int64_t latest = -1;
    for (size_t i = 0; i < report->trace->processes.count; i++) {
        const nt_process *process = report->trace->processes.items[i];
        const nt_step *step = nt_process_step(process, process->last_ended);
        if (step && step->number > latest)
            latest = step->number;
    }
    return latest;
}

bool nt_report_ran_out_of_memory(const nt_report *report)
{
    static const char *const signs[] = {"*MemoryError*", "*out of memory*", "*allocate memory*",
                                        "*ALLOC_FAILED*"};
    for (size_t i = 0; i < report->trace->processes.count; i++) {
        if (NT_MATCHES(report->trace->processes.items[i]->death.exception, signs))
            return true;
    }
    return false;
}

bool nt_report_may_hide_faults(const nt_report *report)
{
    for (size_t i = 0; i < report->gaps.count; i++) {
        if (report->gaps.items[i].hides_faults)
            return true;
    }
    return false;
}
