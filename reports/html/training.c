/* The loss and the loss scale by step, and the processes side by side. */
#include "reports/html/data.h"

#define MOST_POINTS 1000
#define MOST_RANKS  256

/* Of the steps that share a point, the one kept is the first with no finite loss, else the one
 * with the greatest, so that no spike is lost. */
static bool says_more(const nt_step *step, const nt_step *kept)
{
    if (!kept || !kept->has_loss)
        return true;
    return step->has_loss && isfinite(kept->loss) &&
           (!isfinite(step->loss) || step->loss > kept->loss);
}

static cJSON *loss_json(const nt_step *step)
{
    if (!step || !step->has_loss)
        return cJSON_CreateNull();
    return isfinite(step->loss) ? cJSON_CreateNumber(step->loss)
                                : cJSON_CreateString(nt_kind_names[nt_kind_of(step->loss)]);
}

static void push_point(cJSON *list, const nt_step *step)
{
    cJSON *point = nt_push_list(list);
    nt_push_number(point, (double)step->step);
    nt_push(point, loss_json(step));
    nt_push_number(point, step->facts.loss_scale); /* NaN is written as null */
    nt_push(point, cJSON_CreateBool(step->facts.found_inf));
}

cJSON *nt_html_training(const nt_process *process)
{
    cJSON *list = cJSON_CreateArray();
    int64_t width = process->last_ended / MOST_POINTS + 1;
    const nt_step *step, *kept = NULL;
    for (uint64_t key = 0; (step = nt_map_next(&process->steps, &key));) {
        if (kept && kept->step / width != step->step / width) {
            push_point(list, kept);
            kept = NULL;
        }
        kept = says_more(step, kept) ? step : kept;
    }
    if (kept)
        push_point(list, kept);
    return list;
}

static bool is_origin(const nt_report *report, const nt_process *process)
{
    for (size_t i = 0; i < report->found.findings.count; i++) {
        if (report->found.findings.items[i]->origin.op->process == process)
            return true;
    }
    return false;
}

static void put_losses(cJSON *json, const nt_process *process)
{
    const nt_step *step, *last = NULL, *first_bad = NULL;
    for (uint64_t key = 0; (step = nt_map_next(&process->steps, &key));) {
        last = step->has_loss ? step : last;
        if (!first_bad && step->has_loss && !isfinite(step->loss))
            first_bad = step;
    }
    cJSON_AddItemToObject(json, "last_loss", loss_json(last));
    cJSON_AddNumberToObject(json, "first_bad_loss", first_bad ? (double)first_bad->step : NAN);
}

/* The first finding's op in every process; with no finding, the forward pass. */
static bool is_compared(const nt_html_data *data, const nt_series *series)
{
    if (data->origin)
        return series->site->key == data->origin->op->site->key;
    return series->phase != NT_BACKWARD && series->phase != NT_OPTIMIZER;
}

static cJSON *compared_row(const nt_html_data *data, const nt_range_log *log)
{
    const nt_range_log *leading = &data->process->ranges;
    nt_range *ranges = XNEWVEC(nt_range, leading->spans.count);
    for (size_t i = 0; i < leading->spans.count; i++)
        ranges[i] = (nt_range){.magnitude = -1};

    size_t column = 0;
    for (size_t i = 0; i < log->spans.count; i++) {
        const nt_span *span = &log->spans.items[i];
        while (column < leading->spans.count &&
               leading->spans.items[column].last_step < span->first_step)
            column++;
        for (size_t j = 0; column < leading->spans.count && j < log->series.count; j++) {
            if (is_compared(data, &log->series.items[j]))
                nt_widen_range(&ranges[column], nt_span_range(span, j));
        }
    }
    cJSON *row = nt_html_row(ranges, leading->spans.count);
    free(ranges);
    return row;
}

static cJSON *rank_json(const nt_html_data *data, const nt_process *process)
{
    nt_totals totals = nt_process_totals(process);
    cJSON *json = compared_row(data, &process->ranges);
    nt_put_integer(json, "rank", process->rank);
    nt_put_text(json, "host", process->host);
    nt_put_integer(json, "pid", process->pid);
    nt_put_integer(json, "steps", totals.steps);
    nt_put_integer(json, "ops", totals.ops);
    cJSON_AddBoolToObject(json, "ended", process->ended);
    cJSON_AddBoolToObject(json, "origin", is_origin(data->report, process));
    cJSON_AddBoolToObject(json, "shown", process == data->process);
    put_losses(json, process);
    return json;
}

cJSON *nt_html_ranks(nt_html_data *data)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *columns = cJSON_AddArrayToObject(json, "columns");
    for (size_t i = 0; i < data->process->ranges.spans.count; i++) {
        const nt_span *span = &data->process->ranges.spans.items[i];
        cJSON *steps = nt_push_list(columns);
        nt_push_number(steps, (double)span->first_step);
        nt_push_number(steps, (double)span->last_step);
    }

    cJSON *list = cJSON_AddArrayToObject(json, "processes");
    for (size_t i = 0; i < data->report->trace->processes.count; i++) {
        const nt_process *process = data->report->trace->processes.items[i];
        if (i < MOST_RANKS || process == data->process || is_origin(data->report, process))
            nt_push(list, rank_json(data, process));
    }
    return json;
}
