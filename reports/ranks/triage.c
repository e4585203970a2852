/* Keeps memory flat however many ranks there are: most repeat what another has already shown. */
#include "reports/ranks/ranks.h"
#include "reports/replay/symptoms.h"

/* The earliest showing of one thing. */
typedef struct {
    const nt_process *process;
    int64_t step;
} showing;

typedef struct {
    nt_map showings;
    nt_process *process; /* being judged; of the whole trace, and so far only its first record */
    bool tells_more;
} triage;

static const nt_process *show(triage *state, uint64_t key, int64_t step)
{
    showing *first = nt_map_get(&state->showings, key);
    if (first && first->step <= step)
        return first->process;
    if (!first) {
        first = XNEW(showing);
        nt_map_put(&state->showings, key, first);
    }
    *first = (showing){state->process, step};
    state->tells_more = true;
    return state->process;
}

static void show_findings(triage *state, const nt_findings *found)
{
    for (size_t i = found->findings.count; i-- > 0;) {
        const nt_finding *finding = found->findings.items[i];
        const nt_op *op = finding->origin.op;
        uint64_t key = nt_hash(op->site->key, &finding->severity, sizeof finding->severity);
        state->process->placement.twin = show(state, key, op->step);
    }
}

/* A rank may harm others with a value that does it no harm itself. */
static void show_what_was_sent(triage *state, const nt_process *alone)
{
    nt_op *op;
    for (uint64_t id = 0; (op = nt_map_next(&alone->ops, &id));) {
        const nt_lineage *sent =
            nt_op_is(op, NT_OPS(COLLECTIVE)) ? nt_best_sent(op, NT_NAN, NULL) : NULL;
        if (sent && !nt_came_from_peer(sent) && !nt_scaler_dealt_with(&sent->origin))
            show(state, sent->origin.op->site->key, op->step);
    }
}

static void show_gaps(triage *state, const nt_report *alone)
{
    const nt_process *process = alone->trace->processes.items[0];
    for (size_t i = 0; i < process->troubles.count; i++)
        show(state, nt_hash_text(0, process->troubles.items[i].message), 0);
}

static void keep_totals(nt_trace_file *file, const nt_trace_file *alone)
{
    nt_process *process = file->process;
    const nt_process *twin = process->placement.twin;
    process->rank = alone->process->rank;
    process->placement = alone->process->placement;
    process->placement.twin = twin;
    process->reported = nt_process_totals(alone->process);
    process->ended = alone->process->ended;
    file->torn = alone->torn;
    file->damaged = alone->damaged;
    file->first_damaged = alone->first_damaged;
}

static bool judge_alone(triage *state, const nt_report *whole, nt_trace_file *file, nt_error *error)
{
    nt_report *alone = nt_report_open_file(file->path);
    nt_report_judge_by(alone, whole->review.criteria);
    bool read = nt_report_finish(alone, error);
    if (read && alone->trace->processes.count) {
        state->process = file->process;
        state->tells_more = false;
        show_findings(state, &alone->found);
        show_what_was_sent(state, alone->trace->processes.items[0]);
        show_gaps(state, alone);
        if (state->tells_more) {
            file->process->placement.twin = NULL;
            file->put_off = false;
        } else {
            keep_totals(file, alone->trace->files.items[0]);
        }
    }
    nt_report_close(alone);
    return read;
}

bool nt_triage_ranks(nt_report *report, nt_error *error)
{
    triage state = {0};
    bool read = true;
    for (size_t i = 0; read && i < report->trace->files.count; i++) {
        nt_trace_file *file = report->trace->files.items[i];
        if (file->put_off)
            read = judge_alone(&state, report, file, error);
    }
    bool any_to_read = state.showings.tree != NULL;
    nt_map_clear(&state.showings, free);
    return read && (!any_to_read || nt_trace_read(report->trace, true, error));
}
