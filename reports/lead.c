#include "reports/lead.h"

#include "reports/report.h"

/* Inductor names each file that it writes by a hash of at least this length. */
#define HASHED_NAME_LENGTH 48

static int64_t number_of(nt_moment moment)
{
    return moment.number == NT_NO_NUMBER ? moment.step : moment.number;
}

static bool is_in_generated_code(const nt_site *site)
{
    for (size_t i = 0; i < site->stack.count; i++) {
        const char *name = lbasename(site->stack.items[i].object->path);
        if (nt_starts_with(name, "<eval_with_key>") ||
            strspn(name, "abcdefghijklmnopqrstuvwxyz234567") >= HASHED_NAME_LENGTH)
            return true;
    }
    return false;
}

static const nt_op *writer_of(const nt_op *op, nt_kind kind)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_carry *carry = op->operands.items[i].carries[kind];
        if (carry && carry->from.count && carry->from.items[0].op < op->id)
            return nt_process_op(op->process, carry->from.items[0].op);
    }
    return NULL;
}

static bool was_there_from_set_up(const nt_origin *origin)
{
    const nt_op *op = origin->op;
    while (op && nt_op_moment(op).phase != NT_SETUP)
        op = writer_of(op, origin->kind);
    nt_role role = origin->operand->role;
    return op || role == NT_PARAMETER || role == NT_OPTIMIZER_STATE || role == NT_MODULE_BUFFER;
}

static nt_whereabouts whereabouts_of(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    bool is_crash = finding->severity == NT_CRASH;
    bool is_made_here = is_crash || origin->beginning == NT_COMPUTED;
    if (origin->op->unwatched)
        return NT_IN_WATCHED_STEP;
    /* What a fused kernel wrote looks like outside data, or like a mask. */
    bool is_explained = is_made_here && !origin->mask && !is_in_generated_code(origin->op->site);
    if (origin->op->process->compiles && !is_explained)
        return NT_IN_COMPILED_CODE;
    if (is_made_here || origin->beginning == NT_FILLED)
        return NT_IN_SIGHT;
    return was_there_from_set_up(origin) ? NT_BEFORE_THE_RUN : NT_IN_OUTSIDE_DATA;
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

bool nt_report_lead(const nt_report *report, nt_lead *lead)
{
    const nt_finding *finding = first_failure(report);
    if (!finding)
        return false;
    nt_moment moment = nt_finding_moment(finding);
    int64_t step = number_of(moment);
    int64_t shown = finding->symptom ? number_of(nt_op_moment(finding->symptom->op)) : step;
    *lead = (nt_lead){.step = step,
                      .symptom_step = shown > step ? shown : step,
                      .first_number = step - moment.step,
                      .origin = whereabouts_of(finding),
                      .op = finding->origin.op->site->name};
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
