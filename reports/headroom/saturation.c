/* A rising share of fp8 values at the format's limit: a cast that saturates makes no Inf. */
#include "reports/headroom/limits.h"
#include "reports/warnings/warnings.h"

#define LEAST_RISE  0.01
#define LEAST_SPANS 3

typedef struct {
    const nt_span *span;
    double share;
} reading;

typedef NT_LIST(reading) readings;

static readings readings_of(const nt_place *place)
{
    readings all = {0};
    const nt_range_log *log = &place->process->ranges;
    for (size_t i = 0; i < log->spans.count; i++) {
        const nt_range *range = nt_span_range(&log->spans.items[i], place->index);
        if (range)
            NT_APPEND(all, ((reading){&log->spans.items[i], range->shares[NT_SATURATED]}));
    }
    return all;
}

/* Scaling by the greatest value of a tensor or block puts a steady share at the limit. The first
 * step is left out, since a delayed scale is not yet known there. */
static double steady_share(const readings *all)
{
    size_t end = 2 + all->count / 4;
    double sum = 0;
    for (size_t i = 1; i < end; i++)
        sum += all->items[i].share;
    return sum / (double)(end - 1);
}

static void judge(nt_findings *findings, nt_place *place, const readings *all)
{
    double steady = steady_share(all);
    size_t first = all->count;
    while (first && all->items[first - 1].share >= 2 * steady + LEAST_RISE)
        first--;
    if (all->count - first < LEAST_SPANS)
        return;
    int64_t step = all->items[first].span->first_step;
    if (step >= nt_first_fault_step(findings, place->process))
        return;

    const reading *last = &all->items[all->count - 1];
    nt_format format = place->series->format;
    nt_diagnosis diagnosis = {
        .cause = NT_CAST_OVERFLOW,
        .deed = nt_say("saturated %s more and more", nt_format_name(format)),
        .evidence = nt_say("the share of %s at the limit of %s rose from %s to %s %s; such values "
                           "are cut off, and make no Inf",
                           place->series->arg, nt_say_number(nt_format_max(format)).text,
                           nt_say_percent(steady).text, nt_say_percent(last->share).text,
                           nt_say_span(last->span).text),
        .remedy = nt_say("take the scale from the current values, or leave it more margin"),
    };
    nt_op *op = nt_stand_in_op(place, step);
    nt_finding *finding =
        nt_add_warning(findings, op, op->operands.items, NT_WEIGHT_SATURATION, &diagnosis);
    if (finding) {
        finding->count = all->count - first;
        finding->last_step = last->span->last_step;
    }
}

void nt_warn_of_saturation(nt_findings *findings, nt_headroom *headroom)
{
    for (size_t i = 0; i < headroom->all.count; i++) {
        nt_place *place = headroom->all.items[i];
        if (nt_format_bytes(place->series->format) != 1)
            continue;
        readings all = readings_of(place);
        if (all.count > LEAST_SPANS)
            judge(findings, place, &all);
        free(all.items);
    }
}
