/* The range of every output of every site over the run: `series`, `ranges` and `leap` records. */
#include <math.h>

#include "reports/trace/process.h"

const char *const nt_share_names[] = {"subnormal", "flushed", "saturated"};

const nt_range *nt_span_range(const nt_span *span, size_t series)
{
    bool ran = series < span->ranges.count && span->ranges.items[series].magnitude >= 0;
    return ran ? &span->ranges.items[series] : NULL;
}

bool nt_take_series(nt_process *process, const cJSON *record)
{
    const char *arg = nt_text_field(record, "arg");
    const char *format = nt_text_field(record, "format");
    nt_series series = {
        .site = nt_map_get(&process->sites, nt_integer_field(record, "site")),
        .format = format ? nt_format_named(format) : NT_NO_FORMAT,
        .phase = NT_CHOICE_FIELD(record, "phase", nt_phase_names),
        .elements = nt_integer_field(record, "elements"),
    };
    if (!series.site || !arg || nt_integer_field(record, "id") != process->ranges.series.count + 1)
        return false;
    series.arg = xstrdup(arg);
    NT_APPEND(process->ranges.series, series);
    return true;
}

/* The range that a pair of a series and a value is about, or NULL. */
static nt_range *range_of(const nt_span *span, const cJSON *pair)
{
    uint64_t id = nt_as_integer(cJSON_GetArrayItem(pair, 0));
    return id && id <= span->ranges.count ? &span->ranges.items[id - 1] : NULL;
}

static void take_pairs(const nt_span *span, const cJSON *record)
{
    for (const cJSON *pair = nt_first_item(record, "non_finite"); pair; pair = pair->next) {
        nt_range *range = range_of(span, pair);
        if (range)
            range->kinds = nt_as_kinds(cJSON_GetArrayItem(pair, 1));
    }
    for (nt_share share = 0; share < NT_SHARE_COUNT; share++) {
        const cJSON *pair = nt_first_item(record, nt_share_names[share]);
        for (; pair; pair = pair->next) {
            nt_range *range = range_of(span, pair);
            double part = nt_as_finite(cJSON_GetArrayItem(pair, 1));
            if (range)
                range->shares[share] = (float)fmin(fmax(part, 0), 1);
        }
    }
}

bool nt_take_ranges(nt_process *process, const cJSON *record)
{
    nt_range_log *log = &process->ranges;
    nt_span span = {.first_step = (int64_t)nt_integer_field(record, "first_step"),
                    .last_step = (int64_t)nt_integer_field(record, "last_step")};
    int64_t covered = log->spans.count ? log->spans.items[log->spans.count - 1].last_step : -1;
    if (span.first_step <= covered || span.last_step < span.first_step)
        return false;

    const cJSON *magnitude = nt_first_item(record, "magnitudes");
    for (; magnitude && span.ranges.count < log->series.count; magnitude = magnitude->next)
        NT_APPEND(span.ranges, (nt_range){.magnitude = nt_as_finite(magnitude)});
    take_pairs(&span, record);
    NT_APPEND(log->spans, span);
    return true;
}

bool nt_take_leap(nt_process *process, const cJSON *record)
{
    nt_loss_leap leap = {.step = (int64_t)nt_integer_field(record, "step"),
                         .loss = nt_finite_field(record, "loss"),
                         .usual = nt_finite_field(record, "usual")};
    for (const cJSON *item = nt_first_item(record, "outputs"); item; item = item->next) {
        nt_output_leap output = {.series = nt_integer_field(item, "series") - 1,
                                 .step = (int64_t)nt_integer_field(item, "step"),
                                 .magnitude = nt_finite_field(item, "magnitude"),
                                 .usual = nt_finite_field(item, "usual")};
        if (output.series < process->ranges.series.count && output.usual > 0)
            NT_APPEND(leap.outputs, output);
    }
    NT_APPEND(process->ranges.leaps, leap);
    return true;
}

void nt_range_log_forget_steps(nt_range_log *log)
{
    for (size_t i = 0; i < log->spans.count; i++)
        free(log->spans.items[i].ranges.items);
    for (size_t i = 0; i < log->leaps.count; i++)
        free(log->leaps.items[i].outputs.items);
    log->spans.count = log->leaps.count = 0;
}

void nt_range_log_free(nt_range_log *log)
{
    nt_range_log_forget_steps(log);
    for (size_t i = 0; i < log->series.count; i++)
        free(log->series.items[i].arg);
    free(log->series.items);
    free(log->spans.items);
    free(log->leaps.items);
    free(log->highs.items);
    nt_map_clear(&log->extremes, free);
}
