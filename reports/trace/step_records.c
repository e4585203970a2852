/* The records of steps, and of what was reached in them. */
#include "reports/trace/records.h"

static double figure(const cJSON *facts, const char *name)
{
    double value;
    return nt_as_number(nt_field(facts, name), &value) ? value : NAN;
}

static nt_facts facts_of(nt_process *process, const cJSON *record)
{
    const cJSON *facts = nt_field(record, "facts");
    process->compiles |= figure(facts, "compiled") > 0;
    return (nt_facts){.learning_rate = figure(facts, "learning_rate"),
                      .loss_scale = figure(facts, "loss_scale"),
                      .found_inf = figure(facts, "found_inf") > 0};
}

bool nt_take_steps_record(const nt_record_reader *in, const cJSON *record)
{
    nt_numbering numbering = {
        .how = NT_CHOICE_FIELD(record, "how", nt_steps_how_names),
        .site = nt_map_get(&in->process->sites, nt_integer_field(record, "site")),
        .glob = nt_copy_field(record, "glob"),
        .step = (int64_t)nt_integer_field(record, "step"),
        .starts = nt_integers_field(record, "starts"),
        .first_buffer = nt_integer_field(record, "first_buffer"),
        .line = in->file->line,
    };
    NT_APPEND(in->process->numberings, numbering);
    if (numbering.step == 0)
        nt_process_forget_steps(in->process);
    return true;
}

bool nt_take_step_record(const nt_record_reader *in, const cJSON *record)
{
    nt_process *process = in->process;
    int64_t number = (int64_t)nt_integer_field(record, "step");
    if (!nt_is_integer(nt_field(record, "step")))
        return false;
    nt_step *step = nt_map_get(&process->steps, number + 1);
    if (!step) {
        step = XCNEW(nt_step);
        nt_map_put(&process->steps, number + 1, step);
    }
    free(step->ways.items); /* a process whose exec failed ends a step twice */
    const cJSON *own = nt_field(record, "number");
    *step = (nt_step){
        .step = number,
        .number = nt_is_integer(own) ? (int64_t)nt_as_integer(own) : number,
        .facts = facts_of(process, record),
        .time = nt_finite_field(record, "time"),
        .whole = nt_flag_field(record, "whole"),
        .updated = nt_flag_field(record, "updated"),
        .ways = nt_integers_field(record, "ways"),
    };
    step->has_loss = nt_as_number(nt_field(record, "loss"), &step->loss);
    if (process->first_ended < 0)
        process->first_ended = number;
    process->last_ended = number;

    for (size_t i = 0; i < step->ways.count; i++) {
        nt_way *way = nt_map_get(&process->ways, step->ways.items[i]);
        if (way && way->count > 1 && way->last_step < number)
            way->last_step = number;
    }
    in->trace->listener.step_ended(in->trace->listener.context, process, step);
    return true;
}

static void take_point(nt_history *history, const cJSON *triple)
{
    uint64_t step = nt_as_integer(cJSON_GetArrayItem(triple, 0));
    nt_point *point = nt_map_get(&history->points, step + 1);
    if (!point) {
        point = XNEW(nt_point);
        nt_map_put(&history->points, step + 1, point);
    }
    *point = (nt_point){.step = (int64_t)step,
                        .magnitude = nt_as_finite(cJSON_GetArrayItem(triple, 1)),
                        .kinds = nt_as_kinds(cJSON_GetArrayItem(triple, 2))};
}

bool nt_take_history_record(const nt_record_reader *in, const cJSON *record)
{
    nt_site *site = nt_map_get(&in->process->sites, nt_integer_field(record, "site"));
    const char *arg = nt_text_field(record, "arg");
    if (!site || !arg)
        return false;
    if (!nt_site_history(site, arg))
        NT_APPEND(site->histories, (nt_history){.arg = xstrdup(arg)});

    nt_history *history = nt_site_history(site, arg);
    for (const cJSON *point = nt_first_item(record, "points"); point; point = point->next)
        take_point(history, point);
    return true;
}

bool nt_take_reached_record(const nt_record_reader *in, const cJSON *record)
{
    uint64_t id = nt_integer_field(record, "way");
    uint64_t operand = nt_integer_field(record, "operand");
    nt_op *op = nt_process_op(in->process, nt_integer_field(record, "op"));
    nt_kinds kinds = nt_as_kinds(nt_field(record, "kinds"));
    if (!id || nt_map_get(&in->process->ways, id) || !op || operand >= op->operands.count || !kinds)
        return false;

    nt_way *way = XNEW(nt_way);
    *way = (nt_way){
        .id = id,
        .op = op,
        .operand = &op->operands.items[operand],
        .what = NT_CHOICE_FIELD(record, "what", nt_role_names),
        .kinds = kinds,
        .facts = facts_of(in->process, record),
        .time = nt_finite_field(record, "time"),
        .count = 1,
    };
    nt_map_put(&in->process->ways, id, way);
    in->trace->listener.reached(in->trace->listener.context, way);
    return true;
}

bool nt_take_repeat_record(const nt_record_reader *in, const cJSON *record)
{
    nt_way *way = nt_map_get(&in->process->ways, nt_integer_field(record, "way"));
    uint64_t count = nt_integer_field(record, "count");
    if (!way || !count)
        return false;
    way->count = count;
    way->last_step = (int64_t)nt_integer_field(record, "last_step");
    return true;
}
