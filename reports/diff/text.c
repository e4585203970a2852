/* A comparison of two runs, as text. */
#include <inttypes.h>

#include "reports/diff/diff.h"
#include "reports/render/renderers.h"
#include "reports/symbols/callers.h"

#define COLUMNS_BEFORE 2
#define MOST_COLUMNS   8

static const char *const run_names[NT_RUNS] = {"A", "B"};

typedef struct {
    size_t periods[MOST_COLUMNS];
    size_t count;
} columns;

static const nt_site *site_at(const nt_comparison *comparison, nt_spot spot)
{
    return nt_pair_series_in(&comparison->pairing, spot.pair, NT_RUN_B)->site;
}

static nt_phrase say_steps(const nt_period *period)
{
    nt_phrase steps = nt_say("%" PRId64, period->first_step);
    if (period->last_step > period->first_step)
        nt_add(&steps, "-", "%" PRId64, period->last_step);
    return steps;
}

static nt_phrase say_difference(nt_reading reading)
{
    for (int run = 0; run < NT_RUNS; run++) {
        nt_kinds own = reading.kinds[run] & ~reading.kinds[!run];
        if (own)
            return nt_say("holds %s only in %s", nt_say_kinds(own).text, run_names[run]);
    }
    int larger = reading.ratio > 1 ? NT_RUN_B : NT_RUN_A;
    double ratio = reading.magnitudes[larger] / reading.magnitudes[!larger];
    if (isinf(ratio))
        return nt_say("is all zeros only in %s", run_names[!larger]);
    if (ratio < 2)
        return nt_say("is %.2g%% larger in %s", 100 * (ratio - 1), run_names[larger]);
    return nt_say("is %s times as large in %s", nt_say_number(ratio).text, run_names[larger]);
}

/* "step 5, forward: aten::bmm (train.py:28) in attn is 2.3 times as large in B" */
static nt_phrase say_spot(const nt_diff *diff, nt_spot spot)
{
    const nt_comparison *comparison = &diff->leading;
    nt_phase phase = nt_pair_series_in(&comparison->pairing, spot.pair, NT_RUN_B)->phase;
    nt_phrase phrase = nt_say("step %s", say_steps(&comparison->periods.items[spot.period]).text);
    if (phase)
        nt_add(&phrase, ", ", "%s", nt_phase_names[phase]);
    if (diff->ranks > 1)
        nt_add(&phrase, ", ", "rank %" PRIu64, comparison->pairing.processes[NT_RUN_B]->rank);
    nt_add(&phrase, ": ", "%s %s", nt_say_site_in_module(site_at(comparison, spot)).text,
           say_difference(nt_reading_at(comparison, spot.period, spot.pair)).text);
    return phrase;
}

/* A few periods before the parting, and then ever fewer up to the last. */
static columns choose_columns(const nt_comparison *comparison)
{
    size_t at = comparison->parting.period, last = comparison->periods.count - 1;
    columns chosen = {0};
    for (size_t period = at > COLUMNS_BEFORE ? at - COLUMNS_BEFORE : 0; period <= at; period++)
        chosen.periods[chosen.count++] = period;
    for (size_t ahead = 1; at + ahead < last && chosen.count + 1 < MOST_COLUMNS; ahead *= 2)
        chosen.periods[chosen.count++] = at + ahead;
    if (last > at)
        chosen.periods[chosen.count++] = last;
    return chosen;
}

static nt_phrase say_magnitude(nt_reading reading, int run)
{
    nt_kinds own = reading.kinds[run] & ~(reading.kinds[!run] & NT_KIND(NT_NEG_INF)); /* no mask */
    if (!reading.is_known)
        return nt_say("-");
    if (own)
        return nt_say(own & NT_KIND(NT_NAN) ? "NaN" : "Inf");
    return nt_say_number(reading.magnitudes[run]);
}

static void print_table(const nt_page *page, const nt_comparison *comparison)
{
    size_t pair = comparison->parting.pair;
    columns chosen = choose_columns(comparison);
    nt_phrase steps = {""}, magnitudes[NT_RUNS] = {{""}, {""}}, parted = {""};
    for (size_t i = 0; i < chosen.count; i++) {
        const nt_period *period = &comparison->periods.items[chosen.periods[i]];
        nt_reading reading = nt_reading_at(comparison, chosen.periods[i], pair);
        nt_add(&steps, " ", "%9" PRId64, period->first_step);
        for (int run = 0; run < NT_RUNS; run++)
            nt_add(&magnitudes[run], " ", "%9s", say_magnitude(reading, run).text);
        nt_add(&parted, " ", "%9s", nt_say_count(period->parted).text);
    }
    nt_print_entry(page, "step", "%s", steps.text);
    for (int run = 0; run < NT_RUNS; run++) {
        nt_format format = nt_pair_series_in(&comparison->pairing, pair, run)->format;
        nt_phrase label = nt_say("max %s %s", run_names[run], format ? nt_format_name(format) : "");
        nt_print_entry(page, label.text, "%s", magnitudes[run].text);
    }
    nt_print_entry(page, "ops parted", "%s", parted.text);
}

static void print_parting(const nt_page *page, const nt_diff *diff)
{
    const nt_comparison *comparison = &diff->leading;
    nt_print(page, NT_RED, "PARTED");
    nt_print(page, NT_PLAIN, " at %s", say_spot(diff, comparison->parting).text);
    nt_end_line(page);
    const nt_frame *source = nt_site_source(site_at(comparison, comparison->parting));
    if (source && source->text) {
        nt_print(page, NT_BOLD, "  %s", nt_say_frame(source).text);
        nt_print(page, NT_PLAIN, "   %s", source->text);
        nt_end_line(page);
    }
    print_table(page, comparison);
}

static void print_run(const nt_page *page, const nt_diff *diff, int run)
{
    const nt_report *report = diff->reports[run];
    nt_phrase phrase =
        nt_say("%s: %s", report->trace->folder, nt_verdict_name(nt_report_verdict(report)));
    if (report->found.findings.count) {
        const nt_finding *first = report->found.findings.items[0];
        nt_add(&phrase, " at ", "%s: %s", nt_say_moment(nt_finding_moment(first)).text,
               nt_say_headline(first).text);
    }
    if (report->found.skipped_steps)
        nt_add(&phrase, "; ", "%s skipped, which leaves its weights behind",
               nt_say_counted(report->found.skipped_steps, "step").text);
    nt_print_entry(page, run_names[run], "%s", phrase.text);
}

static void print_extent(const nt_page *page, const nt_diff *diff)
{
    const nt_comparison *comparison = &diff->leading;
    const nt_pairing *pairing = &comparison->pairing;
    nt_period all = {.first_step = comparison->periods.items[0].first_step,
                     .last_step =
                         comparison->periods.items[comparison->periods.count - 1].last_step};
    nt_phrase phrase =
        nt_say("%s in step%s %s", nt_say_counted(pairing->pairs.count, "output").text,
               all.last_step > all.first_step ? "s" : "", say_steps(&all).text);
    if (diff->ranks > 1)
        nt_add(&phrase, ", ", "on each of %" PRIu64 " ranks", diff->ranks);
    nt_print_entry(page, "compared", "%s", phrase.text);

    nt_phrase left_out = pairing->casts
                             ? nt_say("%s of casts and copies", nt_say_count(pairing->casts).text)
                             : (nt_phrase){""};
    for (int run = 0; run < NT_RUNS; run++) {
        if (pairing->unpaired[run])
            nt_add(&left_out, ", ", "%s only in %s", nt_say_count(pairing->unpaired[run]).text,
                   run_names[run]);
    }
    nt_print_entry(page, "left out", "%s", left_out.text);
}

void nt_render_diff_text(const nt_diff *diff, FILE *out)
{
    const nt_comparison *comparison = &diff->leading;
    nt_page page = nt_page_on(out);
    nt_print(&page, NT_PLAIN, "nantrace: ");
    if (comparison->parting.found) {
        print_parting(&page, diff);
    } else {
        bool alike = nt_diff_is_alike(diff);
        nt_print(&page, alike ? NT_GREEN : NT_RED, alike ? "alike" : "PARTED");
        nt_print(&page, NT_PLAIN, ": %s", alike ? "" : "only one run failed, though ");
        if (comparison->drift.found)
            nt_print(&page, NT_PLAIN, "no range differs by more than a factor of %g", diff->factor);
        else
            nt_print(&page, NT_PLAIN, "every range is the same, to five digits");
        nt_end_line(&page);
    }
    nt_spot drift = comparison->drift, parting = comparison->parting;
    if (drift.found &&
        !(parting.found && drift.period == parting.period && drift.pair == parting.pair))
        nt_print_entry(&page, "first drift", "%s", say_spot(diff, drift).text);
    for (int run = 0; run < NT_RUNS; run++)
        print_run(&page, diff, run);
    print_extent(&page, diff);
}
