#include "tracer/recorder/steps.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/checker/watch.h"
#include "tracer/recorder/step_glob.h"

/* Operands are most of an op's size; this many take about 24 MB. */
#define MAX_WINDOW_OPERANDS 49152
#define UNTHINNED_STEPS     10000
#define MAX_WAYS_PER_STEP   64

static const char *const source_names[] = {
    [NT_STEPS_INFERRED] = "inferred",
    [NT_STEPS_BY_PYTORCH] = "pytorch",
    [NT_STEPS_MARKED] = "marked",
    [NT_STEPS_BY_KERNEL] = "kernel",
};

static bool writes_role(const nt_op *op, nt_role role)
{
    nt_array_each(operand, &op->operands) {
        if (operand->role == role && (operand->access & NT_WRITE) && !op->failed)
            return true;
    }
    return false;
}

static size_t weight_of(const nt_op *op)
{
    return op->operands.count + 1;
}

static void sum_up(nt_step *step, const nt_op *op)
{
    if (!step->ops++)
        step->first_op = op->id;
    step->partly_written |= !op->written;
    step->updated |= writes_role(op, NT_ROLE_PARAMETER);
    nt_loss_read_op(&step->loss, op);
}

/* Lets go of the window's oldest ops, whose step is now final. */
static void retire(nt_steps *steps, size_t count)
{
    nt_op **ops = steps->window.items;
    for (size_t i = 0; i < count; i++) {
        sum_up(&steps->step, ops[i]);
        if (ops[i]->phase != NT_PHASE_SETUP)
            nt_history_add(steps->history, ops[i]);
        nt_range_log_add(&steps->ranges, ops[i]);
        steps->window_operands -= weight_of(ops[i]);
        nt_op_release(ops[i]);
    }
    steps->window.count -= count;
    if (count)
        memmove(ops, ops + count, steps->window.count * sizeof(nt_op *));
}

/* Each doubling of the run adds as many summaries as the one before. */
static bool is_thinned_out(uint64_t index)
{
    uint64_t stride = 1;
    while (index / stride >= UNTHINNED_STEPS)
        stride *= 2;
    return index % stride != 0;
}

static bool own_number(const nt_steps *steps, uint64_t index, int64_t *number)
{
    bool given = steps->step.numbered;
    *number = given ? steps->step.number : (int64_t)(steps->settings->first_number + index);
    return given || steps->settings->has_first_number;
}

static void write_summary(nt_steps *steps, const double *loss, bool with_ways)
{
    const nt_step *step = &steps->step;
    size_t way_count = with_ways ? steps->ways.count : 0;
    if ((is_thinned_out(steps->index) && !way_count) || !nt_file_admits(steps->file, NT_ROUTINE))
        return;
    nt_json *ways = nt_json_array();
    for (size_t i = 0; i < way_count; i++)
        nt_json_append(ways, nt_json_count(steps->ways.items[i]));

    nt_json *record = nt_json_record("step");
    nt_json_put(record, "step", nt_json_count(steps->index));
    nt_json_put_count(record, "first_op", step->ops ? step->first_op : steps->next_op + 1);
    nt_json_put(record, "ops", nt_json_count(step->ops));
    nt_json_put(record, "time", nt_json_time_now());
    int64_t number;
    if (own_number(steps, steps->index, &number))
        nt_json_put(record, "number", nt_json_integer(number));
    if (loss)
        nt_json_put(record, "loss", nt_json_number(*loss));
    nt_json_put_flag(record, "whole", !step->partly_written);
    nt_json_put_flag(record, "updated", step->updated);
    nt_json_put_unless_empty(record, "ways", ways);
    nt_json_put_unless_empty(record, "facts", nt_facts_encode(&steps->facts));
    nt_file_write(steps->file, record);
}

/* Ends the step with the window's oldest `count` ops. */
static void end_step(nt_steps *steps, size_t count)
{
    bool whole_window = count == steps->window.count;
    retire(steps, count);
    double value;
    const double *loss = nt_loss_of_step(&steps->step.loss, &steps->facts, &value) ? &value : NULL;
    nt_range_log_end_step(&steps->ranges, steps->file, steps->index, loss);
    write_summary(steps, loss, whole_window);
    if (whole_window)
        steps->ways.count = 0;
    nt_facts_next_step(&steps->facts);
    steps->step = (nt_step){0};
}

/* Counts from 0 anew, and takes the window's oldest `count` ops for set-up. */
static void begin_counting(nt_steps *steps, nt_step_source source, size_t count, nt_json *starts,
                           const nt_site *site)
{
    for (size_t i = 0; i < count; i++) {
        steps->window.items[i]->phase = NT_PHASE_SETUP;
        steps->window.items[i]->step = 0;
    }
    retire(steps, count);
    nt_history_clear(steps->history);
    nt_range_log_restart(&steps->ranges);
    if (source == NT_STEPS_INFERRED || source == NT_STEPS_BY_KERNEL)
        nt_watch_give_up_on_steps();
    steps->source = source;
    steps->index = 0;
    steps->step = (nt_step){0};

    nt_json *record = nt_json_record("steps");
    nt_json_put_text(record, "how", source_names[source]);
    nt_json_put(record, "step", nt_json_count(0));
    nt_json_put(record, "starts", starts);
    if (site)
        nt_json_put(record, "site", nt_file_cite(steps->file, site));
    nt_json_put_count(record, "first_buffer", steps->first_buffer);
    nt_json_put_text(record, "glob", steps->glob);
    nt_file_write(steps->file, record);
}

/* Begins a step with the next op. */
static void begin_step(nt_steps *steps, nt_step_source source, const nt_site *site)
{
    if (steps->source == source) {
        end_step(steps, steps->window.count);
        steps->index++;
        return;
    }
    nt_json *starts = nt_json_array();
    nt_json_append(starts, nt_json_count(steps->next_op + 1));
    begin_counting(steps, source, steps->window.count, starts, site);
}

/* The place of the next turn's first op in the window, from `from` on; else the window's end. */
static size_t next_turn(const nt_steps *steps, size_t from)
{
    while (from < steps->window.count &&
           !nt_loop_begins_at(&steps->head, steps->window.items[from]))
        from++;
    return from;
}

/* Divides the ops in the window, in hindsight. */
static void adopt_loop(nt_steps *steps, nt_loop_head head)
{
    steps->inferred_again = steps->source == NT_STEPS_INFERRED;
    steps->head = head;
    nt_json *starts = nt_json_array();
    uint64_t turns = 0;
    nt_array_each(op, &steps->window) {
        if (nt_loop_begins_at(&head, *op)) {
            nt_json_append(starts, nt_json_count((*op)->id));
            turns++;
        }
        (*op)->step = turns ? turns - 1 : 0;
        (*op)->numbered = own_number(steps, (*op)->step, &(*op)->number);
    }
    begin_counting(steps, NT_STEPS_INFERRED, next_turn(steps, 0), starts, head.site);
    steps->loop_first_op = steps->window.items[0]->id;
    for (; steps->index + 1 < turns; steps->index++)
        end_step(steps, next_turn(steps, 1));
}

/* A warm-up loop may be taken for the training loop. So, once, a loop that has been over for
 * longer than it ran gives way to another. */
static bool may_infer(const nt_steps *steps)
{
    if (steps->glob || steps->has_framework || !steps->window.count)
        return false;
    if (steps->source != NT_STEPS_INFERRED)
        return steps->source == NT_STEPS_UNKNOWN;
    uint64_t step_first_op = steps->step.ops ? steps->step.first_op : steps->window.items[0]->id;
    uint64_t loop_length = step_first_op - steps->loop_first_op;
    return !steps->inferred_again && steps->next_op - step_first_op > 2 * loop_length;
}

static void infer(nt_steps *steps, bool (*find)(const nt_ops *, nt_loop_head *))
{
    nt_loop_head head;
    if (may_infer(steps) && find(&steps->window, &head) && head.site != steps->head.site)
        adopt_loop(steps, head);
}

void nt_steps_settle(nt_steps *steps)
{
    infer(steps, nt_loop_find_by_repeats);
}

static bool matches_glob(nt_steps *steps, const nt_site *site)
{
    static bool verdicts[] = {false, true};
    bool *verdict = nt_map_get(&steps->glob_verdicts, site->id);
    if (!verdict) {
        verdict = &verdicts[nt_glob_matches_name(steps->glob, site->name)];
        nt_map_put(&steps->glob_verdicts, site->id, verdict);
    }
    return *verdict;
}

static nt_phase phase_of(nt_steps *steps, const nt_op *op)
{
    if (steps->source == NT_STEPS_UNKNOWN)
        return NT_PHASE_UNKNOWN;
    if (steps->has_framework && steps->window.count) /* a kernel between two of PyTorch's ops */
        return steps->window.items[steps->window.count - 1]->phase;
    if (op->operands.count && op->operands.items[0].asserted &&
        op->operands.items[0].role == NT_ROLE_LOSS) {
        steps->loss_is_marked = steps->step.past_loss = true;
        return NT_PHASE_FORWARD;
    }
    if (writes_role(op, NT_ROLE_PARAMETER) || writes_role(op, NT_ROLE_OPTIMIZER_STATE))
        return NT_PHASE_OPTIMIZER;
    if (steps->step.past_loss)
        return NT_PHASE_BACKWARD;
    return steps->loss_is_marked ? NT_PHASE_FORWARD : NT_PHASE_UNKNOWN;
}

static void make_room(nt_steps *steps)
{
    if (steps->window_operands < MAX_WINDOW_OPERANDS)
        return;
    nt_steps_settle(steps);
    if (steps->window_operands >= MAX_WINDOW_OPERANDS / 2)
        retire(steps, (steps->window.count + 3) / 4);
}

void nt_steps_enter(nt_steps *steps, nt_op *op)
{
    make_room(steps);
    if (steps->glob && matches_glob(steps, op->site))
        begin_step(steps, NT_STEPS_BY_KERNEL, op->site);
    else if (steps->source == NT_STEPS_INFERRED && nt_loop_begins_at(&steps->head, op))
        begin_step(steps, NT_STEPS_INFERRED, op->site);

    op->id = ++steps->next_op;
    op->step = steps->index;
    op->numbered = own_number(steps, op->step, &op->number);
    steps->has_framework |= op->site->source == NT_SOURCE_ATEN;
    if (op->phase == NT_PHASE_UNKNOWN)
        op->phase = phase_of(steps, op);
    nt_facts_read_op(&steps->facts, op);
    if (nt_array_push(&steps->window, op)) {
        nt_op_retain(op);
        steps->window_operands += weight_of(op);
    }
    infer(steps, nt_loop_find_by_read_back);
}

void nt_steps_mark(nt_steps *steps, const nt_step_mark *mark)
{
    nt_step_source source = mark->marked ? NT_STEPS_MARKED : NT_STEPS_BY_PYTORCH;
    if (steps->glob || steps->source > source)
        return;
    steps->first_buffer = mark->first_buffer;
    if (mark->kind == NT_FIRST_STEP)
        steps->source = NT_STEPS_UNKNOWN;
    if (mark->kind != NT_SAME_STEP)
        begin_step(steps, source, NULL);
    steps->step.number = mark->number;
    steps->step.numbered = mark->numbered;
}

void nt_steps_note_way(nt_steps *steps, uint64_t way)
{
    nt_array_each(taken, &steps->ways) {
        if (*taken == way)
            return;
    }
    if (steps->ways.count < MAX_WAYS_PER_STEP)
        (void)nt_array_push(&steps->ways, way);
}

void nt_steps_finish(nt_steps *steps)
{
    nt_steps_settle(steps);
    end_step(steps, steps->window.count);
    nt_range_log_finish(&steps->ranges, steps->file, steps->index);
}
