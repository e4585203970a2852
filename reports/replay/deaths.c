/* A process that ended with an exception: an op raised it, or the program refused a NaN. */
#include "reports/replay/symptoms.h"

/* A validator raises in Python, a few ops after the one that looked at the value. */
#define LAST_OPS 20

/* The id of the way that stands for a death. No record can have it. */
#define DEATH_WAY UINT64_MAX

static const char *const raised_by_ops[] = {
    "*RuntimeError*",     "*IndexError*",          "*ValueError*",
    "*TypeError*",        "*NotImplementedError*", "*LinAlgError*",
    "*OutOfMemoryError*", "*AcceleratorError*",    "*Dist*Error*",
};

/* These say nothing about the program's values. */
static const char *const interruptions[] = {"KeyboardInterrupt*", "SystemExit*", "BrokenPipeError*",
                                            "*SignalException*"};

/* An Inf, or NaN in the data, is refused only by an op that raises or that tests for it. */
static bool may_be_refused(const nt_lineage *value)
{
    bool is_tested = value->op->failed || nt_op_is(value->op, NT_OPS(COMPARE));
    return value->credible && !nt_is_inert(value) &&
           (is_tested || (value->kind == NT_NAN && value->origin.beginning == NT_COMPUTED));
}

static const nt_lineage *refused_value(nt_op *op)
{
    const nt_lineage *best = NULL;
    for (size_t i = 0; i < op->operands.count; i++) {
        for (nt_kind kind = 0; kind < NT_KIND_COUNT; kind++) {
            const nt_lineage *value = nt_lineage_read(op, &op->operands.items[i], kind);
            if (value && may_be_refused(value) && nt_lineage_outranks(value, best))
                best = value;
        }
    }
    return best;
}

static void blame_value(nt_findings *findings, const nt_lineage *value)
{
    nt_process *process = value->op->process;
    nt_way *way = XNEW(nt_way);
    *way = (nt_way){.id = DEATH_WAY,
                    .op = value->op,
                    .operand = value->operand,
                    .what = NT_DEATH,
                    .kinds = NT_KIND(value->kind),
                    .facts = {.learning_rate = NAN, .loss_scale = NAN},
                    .time = process->death.time,
                    .count = 1};
    nt_map_put(&process->ways, way->id, way);
    nt_add_fault(findings, way, nt_trace_to_sender(findings, value));
}

/* A few ops may run as the stack unwinds; but then the program may also have caught the op's
 * exception, and died of another. */
static bool ended_the_process(const nt_op *op)
{
    const nt_death *death = &op->process->death;
    if (!op->failed || op->site->source != NT_ATEN)
        return false;
    return op->id == death->last_op ? NT_MATCHES(death->exception, raised_by_ops)
                                    : nt_starts_with(death->exception, "RuntimeError");
}

/* An op refuses wrong formats before it looks at any value. */
static void blame_op(nt_findings *findings, nt_op *op)
{
    if (!op->operands.count)
        nt_op_invent_output(op, "result", NT_NO_FORMAT);
    nt_origin origin = {.op = op, .operand = &op->operands.items[0], .finite = true};
    const nt_lineage *value = refused_value(op);
    bool lost_a_peer = nt_op_is(op, NT_OPS(COLLECTIVE)) && findings->findings.count;
    if (value && nt_diagnose(&origin).cause != NT_DTYPE_MISMATCH)
        blame_value(findings, value);
    else if (!lost_a_peer)
        nt_add_crash(findings, &origin);
}

/* The GPU tells of a failed kernel some ops later, but that kernel's checks never came back. */
static nt_op *failed_on_the_gpu(const nt_process *process)
{
    static const char *const failures[] = {"*device-side assert*", "*illegal memory access*",
                                           "*illegal instruction*", "*misaligned address*"};
    nt_op *op = process->first_loss.op;
    bool never_came = op && op->why_unchecked && strstr(op->why_unchecked, "never came");
    return never_came && NT_MATCHES(process->death.exception, failures) ? op : NULL;
}

void nt_judge_death(nt_findings *findings, nt_process *process)
{
    const nt_death *death = &process->death;
    if (!death->exception || NT_MATCHES(death->exception, interruptions))
        return;
    nt_op *failed = failed_on_the_gpu(process);
    if (failed) {
        failed->failed = true;
        blame_op(findings, failed);
        return;
    }
    const nt_lineage *refused = NULL;
    for (uint64_t age = 0; age < LAST_OPS && age < death->last_op; age++) {
        nt_op *op = nt_process_op(process, death->last_op - age);
        if (op && ended_the_process(op)) {
            blame_op(findings, op);
            return;
        }
        const nt_lineage *value = op ? refused_value(op) : NULL;
        if (value && nt_lineage_outranks(value, refused))
            refused = value;
    }
    if (refused)
        blame_value(findings, refused);
}
