/* The range of every output by step, in as many columns as the page can afford. */
#include <sys/param.h>

#include "reports/html/data.h"

#define MOST_CELLS     320000 /* about 2.3 MB */
#define FEWEST_COLUMNS 12

int64_t nt_series_of(const nt_site *site, const nt_process *process, const nt_operand *output)
{
    for (size_t i = 0; i < process->ranges.series.count; i++) {
        const nt_series *series = &process->ranges.series.items[i];
        if (series->site == site && series->format == output->format &&
            strcmp(series->arg, output->arg) == 0)
            return (int64_t)i;
    }
    return -1;
}

void nt_widen_range(nt_range *range, const nt_range *other)
{
    if (!other)
        return;
    range->magnitude = fmax(range->magnitude, other->magnitude);
    range->kinds |= other->kinds;
}

cJSON *nt_html_row(const nt_range *ranges, size_t count)
{
    cJSON *row = cJSON_CreateObject();
    cJSON *magnitudes = cJSON_AddArrayToObject(row, "magnitudes");
    char *kinds = xcalloc(count + 1, 1);
    for (size_t i = 0; i < count; i++) {
        nt_push_number(magnitudes, ranges[i].magnitude);
        kinds[i] = (char)('0' + ranges[i].kinds);
    }
    if (strspn(kinds, "0") < count)
        nt_put_text(row, "kinds", kinds);
    free(kinds);
    return row;
}

/* Spans that share a column. */
typedef struct {
    size_t first, count;
} column;

typedef NT_LIST(column) column_list;

/* That of the first finding, else the last. */
static size_t span_of_interest(const nt_html_data *data)
{
    const nt_range_log *log = &data->process->ranges;
    int64_t step = data->origin ? nt_op_moment(data->origin->op).step : INT64_MAX;
    size_t span = 0;
    while (span + 1 < log->spans.count && log->spans.items[span].last_step < step)
        span++;
    return span;
}

/* The spans that lead up to the one of interest keep a column each. The rest share evenly. */
static column_list plan_columns(const nt_html_data *data)
{
    const nt_range_log *log = &data->process->ranges;
    size_t affordable = MAX(FEWEST_COLUMNS, MOST_CELLS / MAX(log->series.count, 1));
    size_t apart = affordable / 3, shared = affordable - apart - 1;
    size_t width = log->spans.count <= affordable ? 1 : howmany(log->spans.count - apart, shared);
    size_t last_apart = span_of_interest(data);

    column_list columns = {0};
    for (size_t span = 0; span < log->spans.count; span++) {
        bool begins_column = span + apart > last_apart && span <= last_apart + 1;
        if (!columns.count || begins_column || columns.items[columns.count - 1].count == width)
            NT_APPEND(columns, (column){.first = span});
        columns.items[columns.count - 1].count++;
    }
    return columns;
}

static void put_columns(cJSON *json, const nt_range_log *log, const column_list *columns)
{
    cJSON *list = cJSON_AddArrayToObject(json, "columns");
    for (size_t i = 0; i < columns->count; i++) {
        const nt_span *first = &log->spans.items[columns->items[i].first];
        cJSON *steps = nt_push_list(list);
        nt_push_number(steps, (double)first->first_step);
        nt_push_number(steps, (double)first[columns->items[i].count - 1].last_step);
    }
}

/* NULL for a series that ran only in set-up. */
static cJSON *row_of_series(const nt_range_log *log, size_t series, const column_list *columns)
{
    nt_range *ranges = XNEWVEC(nt_range, columns->count);
    bool ran = false;
    for (size_t i = 0; i < columns->count; i++) {
        const nt_span *spans = &log->spans.items[columns->items[i].first];
        ranges[i] = (nt_range){.magnitude = -1};
        for (size_t j = 0; j < columns->items[i].count; j++)
            nt_widen_range(&ranges[i], nt_span_range(&spans[j], series));
        ran |= ranges[i].magnitude >= 0;
    }
    cJSON *row = ran ? nt_html_row(ranges, columns->count) : NULL;
    free(ranges);
    return row;
}

/* Before the model first runs, the making of its first batch is taken for set-up. */
static nt_phase phase_in_steps(const nt_series *series)
{
    return series->phase == NT_SETUP ? NT_FORWARD : series->phase;
}

cJSON *nt_html_ranges(nt_html_data *data)
{
    const nt_range_log *log = &data->process->ranges;
    column_list columns = plan_columns(data);
    cJSON *json = cJSON_CreateObject();
    put_columns(json, log, &columns);

    cJSON *list = cJSON_AddArrayToObject(json, "series");
    for (size_t i = 0; i < log->series.count; i++) {
        const nt_series *series = &log->series.items[i];
        cJSON *row = row_of_series(log, i, &columns);
        if (!row)
            continue;
        cJSON *of = cJSON_AddArrayToObject(row, "of");
        nt_push(of, nt_cite_site(data, series->site));
        nt_push(of, nt_cite_text(data, series->arg));
        nt_push(of, nt_cite_text(data, nt_format_name(series->format)));
        nt_push(of, nt_cite_text(data, nt_phase_names[phase_in_steps(series)]));
        nt_push(list, row);
    }
    free(columns.items);
    return json;
}
