/* Headroom, forecasts, spikes and suppressions, as text. */
#include <inttypes.h>

#include "reports/render/phrases.h"
#include "reports/render/review.h"

#define MOST_LISTED  3
#define MOST_MISFITS 8

/* With more bits than this, a place is not worth a line beside a tighter one. */
#define AMPLE_BITS 32

#define NOTABLE_SHARE 0.1

static void print_rest(const nt_page *page, size_t count, size_t shown)
{
    if (count > shown)
        nt_print_entry(page, "", "and %zu more, which --format json lists", count - shown);
}

nt_phrase nt_say_fed_by(const nt_finding *fault)
{
    const nt_finding *warning = fault->fed_by;
    if (!warning)
        return (nt_phrase){""};
    return nt_say("%s %s, from step %" PRId64 " on; its inputs come from there",
                  nt_say_where(warning->origin.op->site).text, warning->diagnosis.deed.text,
                  nt_finding_moment(warning).step);
}

static void print_suppressed(const nt_page *page, const nt_review *review)
{
    const nt_suppressions *entries = &review->criteria->suppressions;
    nt_phrase used = {""};
    nt_phrase unused = {""};
    for (size_t i = 0; i < entries->count; i++) {
        const nt_suppression *entry = &entries->items[i];
        size_t uses = nt_suppression_uses(entry, &review->suppressed);
        if (uses)
            nt_add(&used, ", ", "%zu by %s:%u", uses, entry->path, entry->line);
        else
            nt_add(&unused, ", ", "%s:%u", entry->path, entry->line);
    }
    nt_phrase text = nt_say_counted(review->suppressed.count, "finding");
    if (used.text[0])
        nt_add(&text, ": ", "%s", used.text);
    if (unused.text[0])
        nt_add(&text, "; ", "none by %s", unused.text);
    if (entries->count)
        nt_print_entry(page, "suppressed", "%s", text.text);
}

void nt_print_remarks(const nt_page *page, const nt_report *report)
{
    const nt_spikes *spikes = &report->review.spikes;
    for (size_t i = 0; i < spikes->count && i < MOST_LISTED; i++)
        nt_print_entry(page, i ? "" : "spike", "%s", nt_say_spike(&spikes->items[i]).text);
    print_rest(page, spikes->count, MOST_LISTED);
    print_suppressed(page, &report->review);
}

void nt_render_new_forecasts(nt_report *report, FILE *out)
{
    nt_page page = nt_page_on(out);
    nt_forecasts *forecasts = &report->review.forecasts;
    while (forecasts->told < forecasts->made.count) {
        const nt_forecast_entry *forecast = &forecasts->made.items[forecasts->told++];
        nt_print(&page, NT_PLAIN, "nantrace: ");
        nt_print(&page, NT_YELLOW, "forecast");
        nt_print(&page, NT_PLAIN, " at step %" PRId64, forecast->high.step);
        if (forecast->process->rank)
            nt_print(&page, NT_PLAIN, ", rank %" PRIu64, forecast->process->rank);
        nt_print(&page, NT_PLAIN, ": %s", nt_say_forecast(forecast).text);
        nt_end_line(&page);
    }
}

static void print_last_forecast(const nt_page *page, const nt_forecasts *forecasts)
{
    if (!forecasts->made.count)
        return;
    const nt_forecast_entry *last = &forecasts->made.items[forecasts->made.count - 1];
    nt_print_entry(page, "forecast", "at step %" PRId64 ": %s", last->high.step,
                   nt_say_forecast(last).text);
}

static void print_tightest(const nt_page *page, const nt_headroom *headroom)
{
    for (size_t i = 0; i < headroom->tightest.count; i++) {
        const nt_place *place = headroom->tightest.items[i];
        if (i && place->bits > AMPLE_BITS)
            break;
        nt_print_entry(page, i ? "" : "headroom", "%.1f bits of %s: %s reached %s %s", place->bits,
                       nt_format_name(place->series->format),
                       nt_say_where(place->series->site).text, nt_say_number(place->magnitude).text,
                       nt_say_span(place->peak).text);
    }
}

static double share_too_small(const nt_place *place)
{
    return place->shares[NT_SUBNORMAL] + place->shares[NT_FLUSHED];
}

static void print_smallest(const nt_page *page, const nt_headroom *headroom)
{
    const nt_place *worst = NULL;
    for (size_t i = 0; i < headroom->sites.count; i++) {
        const nt_place *place = headroom->sites.items[i];
        if (share_too_small(place) > (worst ? share_too_small(worst) : NOTABLE_SHARE))
            worst = place;
    }
    if (worst)
        nt_print_entry(page, "tiny values", "%s subnormal and %s flushed to zero in %s: %s",
                       nt_say_percent(worst->shares[NT_SUBNORMAL]).text,
                       nt_say_percent(worst->shares[NT_FLUSHED]).text,
                       nt_format_name(worst->series->format),
                       nt_say_where(worst->series->site).text);
}

static void print_misfits_of_kind(const nt_page *page, const nt_misfits *misfits,
                                  nt_misfit_kind kind)
{
    static const char *const labels[] = {"overflows", "eps is zero", "all flushed", "subnormal"};
    size_t count = 0;
    for (size_t i = 0; i < misfits->count; i++) {
        if (misfits->items[i].kind == kind && !misfits->items[i].is_repeat &&
            count++ < MOST_MISFITS)
            nt_print_entry(page, count > 1 ? "" : labels[kind], "%s",
                           nt_say_misfit(&misfits->items[i]).text);
    }
    print_rest(page, count, MOST_MISFITS);
}

static void print_misfits(const nt_page *page, const nt_review *review)
{
    nt_format format = review->criteria->as_format;
    nt_print(page, NT_BOLD, "as %s", nt_format_name(format));
    nt_print(page, NT_PLAIN, ", whose normal values run from %s to %s: ",
             nt_say_number(nt_format_min_normal(format)).text,
             nt_say_number(nt_format_max(format)).text);
    if (!review->headroom.sites.count)
        nt_print(page, NT_PLAIN, "the trace holds no ranges to judge by");
    else if (review->misfits.count)
        nt_print(page, NT_PLAIN, "%s would not fit",
                 nt_say_counted(review->misfits.count, "output").text);
    else
        nt_print(page, NT_PLAIN, "the greatest value of every output would fit");
    nt_end_line(page);
    for (nt_misfit_kind kind = 0; kind < NT_MISFIT_KIND_COUNT; kind++)
        print_misfits_of_kind(page, &review->misfits, kind);
}

void nt_print_ranges(const nt_page *page, const nt_report *report)
{
    const nt_review *review = &report->review;
    if (nt_report_verdict(report) < NT_CRASH) {
        print_last_forecast(page, &review->forecasts);
        print_tightest(page, &review->headroom);
        print_smallest(page, &review->headroom);
    }
    if (review->criteria->as_format)
        print_misfits(page, review);
}
