/* Lines the steps of two runs up, and finds where their ranges part. */
#include "reports/diff/diff.h"

/* What should be zero is rounding noise, of any ratio. These are added to both magnitudes. */
#define NOISE_ACROSS_FORMATS 1e-3
#define NOISE_IN_ONE_FORMAT  1e-7

static double loss_scale_over(const nt_process *process, int64_t first, int64_t last)
{
    double scale = 0;
    const nt_step *step;
    for (uint64_t key = first; (step = nt_map_next(&process->steps, &key)) && step->step <= last;) {
        double own = step->facts.loss_scale > 0 ? step->facts.loss_scale : 1;
        if (step->facts.found_inf || (scale > 0 && own != scale))
            return NAN;
        scale = own;
    }
    return scale > 0 ? scale : 1;
}

static const nt_span *span_at(const nt_comparison *comparison, int run, size_t index)
{
    const nt_range_log *log = &comparison->pairing.processes[run]->ranges;
    return index < log->spans.count ? &log->spans.items[index] : NULL;
}

static void add_period(nt_comparison *comparison, nt_period period)
{
    const nt_span *a = span_at(comparison, NT_RUN_A, period.first_span[NT_RUN_A]);
    if (a->first_step != span_at(comparison, NT_RUN_B, period.first_span[NT_RUN_B])->first_step)
        return; /* one run has no ranges for some of these steps */
    period.first_step = a->first_step;
    for (int run = 0; run < NT_RUNS; run++)
        period.loss_scales[run] = loss_scale_over(comparison->pairing.processes[run],
                                                  period.first_step, period.last_step);
    NT_APPEND(comparison->periods, period);
}

/* A period ends wherever a span ends in both runs. */
static void find_periods(nt_comparison *comparison)
{
    size_t first[NT_RUNS] = {0}, next[NT_RUNS] = {0};
    const nt_span *a, *b;
    while ((a = span_at(comparison, NT_RUN_A, next[NT_RUN_A])) &&
           (b = span_at(comparison, NT_RUN_B, next[NT_RUN_B]))) {
        next[NT_RUN_A] += a->last_step <= b->last_step;
        next[NT_RUN_B] += b->last_step <= a->last_step;
        if (a->last_step != b->last_step)
            continue;
        nt_period period = {.last_step = a->last_step};
        memcpy(period.first_span, first, sizeof first);
        memcpy(period.end_span, next, sizeof next);
        add_period(comparison, period);
        memcpy(first, next, sizeof first);
    }
}

/* False if it did not run. */
static bool read_run(const nt_comparison *comparison, const nt_period *period, const nt_pair *pair,
                     int run, nt_reading *reading)
{
    bool ran = false;
    for (size_t span = period->first_span[run]; span < period->end_span[run]; span++) {
        for (size_t i = 0; i < pair->series[run].count; i++) {
            const nt_range *range =
                nt_span_range(span_at(comparison, run, span), pair->series[run].items[i]);
            if (!range)
                continue;
            ran = true;
            reading->magnitudes[run] = fmax(reading->magnitudes[run], range->magnitude);
            reading->kinds[run] |= range->kinds;
        }
    }
    return ran;
}

nt_reading nt_reading_at(const nt_comparison *comparison, size_t period, size_t pair)
{
    const nt_pairing *pairing = &comparison->pairing;
    const nt_period *steps = &comparison->periods.items[period];
    nt_reading reading = {.is_known = true};
    for (int run = 0; run < NT_RUNS; run++) {
        const nt_series *series = nt_pair_series_in(pairing, pair, run);
        nt_phase phase = series->phase;
        reading.is_known &= read_run(comparison, steps, &pairing->pairs.items[pair], run, &reading);
        if (phase == NT_BACKWARD || phase == NT_OPTIMIZER)
            reading.is_known &= !isnan(steps->loss_scales[run]);
        /* The ones that a backward pass starts from are not scaled yet. */
        if (phase == NT_BACKWARD && series->site->kind != NT_OP_FILL)
            reading.magnitudes[run] /= steps->loss_scales[run];
    }
    double noise = pairing->formats_differ ? NOISE_ACROSS_FORMATS : NOISE_IN_ONE_FORMAT;
    reading.ratio = (reading.magnitudes[NT_RUN_B] + noise) / (reading.magnitudes[NT_RUN_A] + noise);
    return reading;
}

static void compare_period(nt_comparison *comparison, size_t period, double factor)
{
    for (size_t pair = 0; pair < comparison->pairing.pairs.count; pair++) {
        nt_reading reading = nt_reading_at(comparison, period, pair);
        if (!reading.is_known)
            continue;
        nt_spot here = {.found = true, .period = period, .pair = pair};
        bool parted = reading.kinds[NT_RUN_A] != reading.kinds[NT_RUN_B] ||
                      reading.ratio > factor || reading.ratio < 1 / factor;
        if (!comparison->drift.found && (parted || reading.ratio != 1))
            comparison->drift = here;
        if (!comparison->parting.found && parted)
            comparison->parting = here;
        comparison->periods.items[period].parted += parted;
    }
}

static nt_comparison compare(const nt_process *a, const nt_process *b, double factor)
{
    nt_comparison comparison = {.pairing = nt_pair_series(a, b)};
    if (comparison.pairing.pairs.count)
        find_periods(&comparison);
    for (size_t i = 0; i < comparison.periods.count; i++)
        compare_period(&comparison, i, factor);
    return comparison;
}

static void free_comparison(nt_comparison *comparison)
{
    nt_pairing_free(&comparison->pairing);
    free(comparison->periods.items);
}

static bool parts_sooner(const nt_comparison *a, const nt_comparison *b)
{
    if (!a->parting.found || !b->parting.found)
        return a->parting.found;
    int order = NT_ORDER(a->periods.items[a->parting.period].first_step,
                         b->periods.items[b->parting.period].first_step);
    return order ? order < 0 : a->parting.pair < b->parting.pair;
}

/* By rank + 1. A rank's other processes are its data loaders and the like. */
static nt_map busiest_of_each_rank(const nt_trace *trace)
{
    nt_map ranks = {0};
    for (size_t i = 0; i < trace->processes.count; i++) {
        nt_process *process = trace->processes.items[i];
        const nt_process *rival = nt_map_get(&ranks, process->rank + 1);
        if (process->ranges.spans.count &&
            (!rival || process->ranges.series.count > rival->ranges.series.count))
            nt_map_put(&ranks, process->rank + 1, process);
    }
    return ranks;
}

static void compare_ranks(nt_diff *diff, const nt_map ranks[NT_RUNS])
{
    const nt_process *a;
    for (uint64_t key = 0; (a = nt_map_next(&ranks[NT_RUN_A], &key));) {
        const nt_process *b = nt_map_get(&ranks[NT_RUN_B], key);
        nt_comparison comparison = b ? compare(a, b, diff->factor) : (nt_comparison){0};
        bool leads = comparison.periods.count &&
                     (!diff->ranks++ || parts_sooner(&comparison, &diff->leading));
        free_comparison(leads ? &diff->leading : &comparison);
        if (leads)
            diff->leading = comparison;
    }
}

bool nt_diff_compare(nt_diff *diff, nt_error *error)
{
    nt_map ranks[NT_RUNS];
    const char *empty = NULL;
    for (int run = 0; run < NT_RUNS; run++) {
        uint64_t key = 0;
        ranks[run] = busiest_of_each_rank(diff->reports[run]->trace);
        if (!nt_map_next(&ranks[run], &key))
            empty = diff->reports[run]->trace->folder;
    }
    compare_ranks(diff, ranks);
    for (int run = 0; run < NT_RUNS; run++)
        nt_map_clear(&ranks[run], NULL);

    if (empty)
        return nt_fail(error, "%s holds no step's ranges; `nantrace report` says what it saw",
                       empty);
    return diff->ranks || nt_fail(error, "the runs have no op in common at the same rank and step; "
                                         "compare two runs of one program");
}

bool nt_diff_is_alike(const nt_diff *diff)
{
    return !diff->leading.parting.found &&
           nt_verdict_fails(nt_report_verdict(diff->reports[NT_RUN_A]), 0) ==
               nt_verdict_fails(nt_report_verdict(diff->reports[NT_RUN_B]), 0);
}

void nt_diff_free(nt_diff *diff)
{
    free_comparison(&diff->leading);
}
