/* `nantrace replay`: one step, op by op. Finite ops were not kept, so the file is read again. */
#include <fnmatch.h>
#include <inttypes.h>

#include "reports/render/renderers.h"
#include "reports/symbols/names.h"

#define MOST_RANGES 12

typedef struct {
    nt_report *report;
    nt_process *process;
    int64_t step;
    NT_LIST(nt_op *) ops;
    nt_map steps_with_ops; /* by step + 1 */
} replay;

static int64_t step_of(const nt_op *op)
{
    nt_moment moment = nt_op_moment(op);
    return moment.phase == NT_SETUP ? NT_SETUP_STEP : moment.step;
}

static void collect(void *context, nt_op *op)
{
    replay *state = context;
    int64_t step = step_of(op);
    if (step != NT_SETUP_STEP)
        nt_map_put(&state->steps_with_ops, step + 1, state);
    if (step == state->step)
        NT_APPEND(state->ops, op);
    else
        nt_op_free(op);
}

static int compare_ops(const void *left, const void *right)
{
    return NT_ORDER((*(nt_op *const *)left)->id, (*(nt_op *const *)right)->id);
}

static const nt_finding *finding_at(const replay *state, uint64_t op_id, int64_t step)
{
    for (size_t i = 0; i < state->report->found.findings.count; i++) {
        const nt_finding *finding = state->report->found.findings.items[i];
        const nt_op *origin = finding->origin.op;
        if (origin->process == state->process && step_of(origin) == step &&
            (!op_id || origin->id == op_id))
            return finding;
    }
    return NULL;
}

/* Steps that were inferred after the fact, and one that never ended, have no `step` record. */
static bool has_step_record(const nt_process *process, int64_t step)
{
    return step >= process->first_ended && step <= process->last_ended && step >= 0;
}

static bool was_whole(const nt_process *process, int64_t step)
{
    const nt_step *record = nt_process_step(process, step);
    return record && record->whole;
}

static bool was_recorded(const replay *state, int64_t step)
{
    return was_whole(state->process, step) || !has_step_record(state->process, step) ||
           finding_at(state, 0, step);
}

static void add_range(nt_phrase *list, int64_t first, int64_t last)
{
    nt_add(list, ", ", "%" PRId64, first);
    if (last > first)
        nt_add(list, "-", "%" PRId64, last);
}

static nt_phrase say_recorded_steps(const replay *state)
{
    nt_phrase list = {""};
    int64_t first = -1, last = -1;
    int ranges = 0;
    for (uint64_t key = 0; nt_map_next(&state->steps_with_ops, &key);) {
        int64_t step = (int64_t)key - 1;
        if (!was_recorded(state, step))
            continue;
        if (first >= 0 && step > last + 1) {
            if (ranges++ < MOST_RANGES)
                add_range(&list, first, last);
            first = -1;
        }
        first = first < 0 ? step : first;
        last = step;
    }
    if (ranges > MOST_RANGES)
        nt_add(&list, ", ", "...");
    if (first >= 0)
        add_range(&list, first, last);
    return first >= 0 ? list : nt_say("none");
}

static bool explain_missing_step(const replay *state, nt_error *error)
{
    nt_phrase recorded = say_recorded_steps(state);
    int64_t steps = (int64_t)nt_process_totals(state->process).steps;
    if (state->step == NT_SETUP_STEP)
        return nt_fail(error, "no op ran before step 0; steps recorded op by op: %s",
                       recorded.text);
    if (state->step >= (steps ? steps : 1) && state->process->ended)
        return nt_fail(error, "the run ended before step %" PRId64 "; steps recorded op by op: %s",
                       state->step, recorded.text);
    return nt_fail(error,
                   "step %" PRId64 " was not recorded op by op (these were: %s); run again with "
                   "--steps %" PRId64 ":%" PRId64,
                   state->step, recorded.text, state->step, state->step);
}

/* A module's children are part of it. */
static bool in_module(const nt_op *op, const char *glob)
{
    const char *module = op->site->module;
    return !glob || (module && (fnmatch(glob, module, 0) == 0 ||
                                fnmatch(nt_say("%s.*", glob).text, module, 0) == 0));
}

static bool check_module(const replay *state, const char *glob, nt_error *error)
{
    const char *example = NULL;
    for (size_t i = 0; i < state->ops.count; i++) {
        if (in_module(state->ops.items[i], glob))
            return true;
        example = example ? example : state->ops.items[i]->site->module;
    }
    if (!example)
        return nt_fail(error, "no op of this step belongs to a module; leave out --module");
    return nt_fail(error, "no module of this step matches '%s'; their names are like '%s'", glob,
                   example);
}

static bool is_whole(const replay *state)
{
    const nt_process *process = state->process;
    if (has_step_record(process, state->step))
        return was_whole(process, state->step);
    uint64_t span = state->ops.items[state->ops.count - 1]->id - state->ops.items[0]->id + 1;
    return span == state->ops.count;
}

static void print_heading(const nt_page *page, const replay *state)
{
    const nt_process *process = state->process;
    nt_moment moment = nt_op_moment(state->ops.items[0]);
    moment.phase = state->step == NT_SETUP_STEP ? NT_SETUP : NT_NO_PHASE;
    nt_print(page, NT_BOLD, "%s", nt_say_moment(moment).text);
    nt_print(page, NT_PLAIN, " of %s, rank %" PRIu64 ", pid %" PRIu64 ": %s",
             process->program ? lbasename(process->program) : "the program", process->rank,
             process->pid, nt_say_counted(state->ops.count, "op").text);
    if (!is_whole(state))
        nt_print(page, NT_YELLOW,
                 "; the others were not recorded (run again with --steps %" PRId64 ":%" PRId64 ")",
                 moment.step, moment.step);
    else if (!process->ended && state->step > process->last_ended)
        nt_print(page, NT_YELLOW, "; the trace ends before the step does");
    nt_end_line(page);
}

static void print_op(const nt_page *page, const replay *state, const nt_op *op)
{
    nt_phase phase = nt_op_moment(op).phase;
    nt_phrase remarks = nt_say_place(op->site);
    if (op->site->module)
        nt_add(&remarks, ", ", "%s", op->site->module);
    if (phase && phase != NT_SETUP)
        nt_add(&remarks, ", ", "%s", nt_phase_names[phase]);
    if (op->site->forward)
        nt_add(&remarks, " of ", "%s", nt_short_name(op->site->forward->name).text);
    if (op->coverage == NT_UNCHECKED)
        nt_add(&remarks, ", ", "unchecked%s%s", op->why_unchecked ? ": " : "",
               op->why_unchecked ? op->why_unchecked : "");
    if (op->raced)
        nt_add(&remarks, ", ", "raced");
    if (op->failed)
        nt_add(&remarks, ", ", "failed");

    nt_print(page, NT_DIM, "%6" PRIu64 " ", op->id);
    nt_print(page, NT_BOLD, "%s", nt_short_name(op->site->name).text);
    if (remarks.text[0])
        nt_print(page, NT_PLAIN, "   %s", remarks.text);
    const nt_finding *finding = finding_at(state, op->id, state->step);
    if (finding)
        nt_print(page, NT_RED, "  <- origin of the %s: %s", nt_verdict_name(finding->severity),
                 finding->diagnosis.deed.text);
    nt_end_line(page);
    nt_print_operands(page, op, (nt_operand_table){.indent = 9, .mark_births = true});
}

static bool print_step(replay *state, const char *module, FILE *out, nt_error *error)
{
    if (!nt_trace_revisit(state->process, collect, state, error))
        return false;
    if (!state->ops.count || !was_recorded(state, state->step))
        return explain_missing_step(state, error);
    NT_SORT(state->ops, compare_ops);
    if (!check_module(state, module, error))
        return false;

    nt_page page = nt_page_on(out);
    print_heading(&page, state);
    for (size_t i = 0; i < state->ops.count; i++) {
        if (in_module(state->ops.items[i], module))
            print_op(&page, state, state->ops.items[i]);
    }
    return true;
}

bool nt_render_step(nt_report *report, int64_t step, const char *module, FILE *out, nt_error *error)
{
    replay state = {.report = report, .process = nt_report_leading_process(report), .step = step};
    if (!state.process)
        return nt_fail(error, "%s holds no op to replay; `nantrace report` says why",
                       report->trace->folder);
    if (step == NT_DEFAULT_STEP) {
        const nt_findings *found = &report->found;
        state.step = found->findings.count ? step_of(found->findings.items[0]->origin.op) : 0;
    }

    bool printed = print_step(&state, module, out, error);
    for (size_t i = 0; i < state.ops.count; i++)
        nt_op_free(state.ops.items[i]);
    free(state.ops.items);
    nt_map_clear(&state.steps_with_ops, NULL);
    return printed;
}
