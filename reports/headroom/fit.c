/* What would overflow or vanish if a run were in a narrower format. */
#include "reports/headroom/fit.h"

#include "reports/render/phrases.h"

const char *const nt_misfit_names[] = {"overflow", "constant", "flush", "subnormal"};

static bool would(nt_misfit_kind kind, double magnitude, nt_format format)
{
    if (kind == NT_WOULD_OVERFLOW)
        return magnitude > nt_format_max(format);
    if (kind == NT_WOULD_BE_SUBNORMAL)
        return magnitude > 0 && magnitude < nt_format_min_normal(format);
    return magnitude > 0 && magnitude <= nt_format_min_subnormal(format) / 2;
}

static bool find_in_spans(const nt_place *place, nt_format format, nt_misfit *misfit)
{
    const nt_range_log *log = &place->process->ranges;
    for (size_t i = 0; i < log->spans.count; i++) {
        const nt_range *range = nt_span_range(&log->spans.items[i], place->index);
        if (range && would(misfit->kind, range->magnitude, format)) {
            misfit->span = &log->spans.items[i];
            misfit->magnitude = range->magnitude;
            return true;
        }
    }
    return false;
}

/* The gravest way in which the place would not fit. */
static bool find_misfit(const nt_place *place, nt_format format, nt_misfit *misfit)
{
    double constant = nt_least_constant(&place->process->ranges, place->series->site);
    for (nt_misfit_kind kind = 0; kind < NT_MISFIT_KIND_COUNT; kind++) {
        *misfit = (nt_misfit){.kind = kind, .place = place, .magnitude = constant};
        if (kind == NT_WOULD_LOSE_CONSTANT ? would(kind, constant, format)
                                           : find_in_spans(place, format, misfit))
            return true;
    }
    return false;
}

/* What a 16-bit run does in fp32 will probably stay there, so narrower formats come first. */
static int compare_misfits(const void *left, const void *right)
{
    const nt_misfit *a = left, *b = right;
    int order = NT_ORDER(a->kind, b->kind);
    if (!order)
        order = NT_ORDER(nt_format_bytes(a->place->series->format),
                         nt_format_bytes(b->place->series->format));
    if (!order && a->span && b->span)
        order = NT_ORDER(a->span->first_step, b->span->first_step);
    return order ? order : NT_ORDER(a->place->index, b->place->index);
}

static void count_repeats(nt_misfits *misfits)
{
    nt_map firsts = {0};
    for (size_t i = 0; i < misfits->count; i++) {
        nt_misfit *misfit = &misfits->items[i];
        const nt_site *site = misfit->place->series->site;
        uint64_t key = nt_hash_text(nt_hash_text(misfit->kind, site->name), site->node);
        key = nt_hash_text(key, nt_say_place(site).text);
        nt_misfit *first = nt_map_get(&firsts, key);
        misfit->is_repeat = first != NULL;
        if (first)
            first->repeats++;
        else
            nt_map_put(&firsts, key, misfit);
    }
    nt_map_clear(&firsts, NULL);
}

nt_misfits nt_find_misfits(const nt_headroom *headroom, nt_format format)
{
    nt_misfits misfits = {0};
    for (size_t i = 0; i < headroom->sites.count; i++) {
        const nt_place *place = headroom->sites.items[i];
        nt_misfit misfit;
        bool is_wider = nt_format_max(place->series->format) > nt_format_max(format);
        bool is_the_scalers = place->loss_scaled && place->series->phase != NT_BACKWARD;
        if (is_wider && !is_the_scalers && find_misfit(place, format, &misfit))
            NT_APPEND(misfits, misfit);
    }
    NT_SORT(misfits, compare_misfits);
    count_repeats(&misfits);
    return misfits;
}

static nt_phrase say_figures(const nt_misfit *misfit)
{
    nt_phrase magnitude = nt_say_number(misfit->magnitude);
    if (misfit->kind == NT_WOULD_LOSE_CONSTANT)
        return nt_say("its constant %s", magnitude.text);
    return nt_say("%s %s %s", misfit->kind == NT_WOULD_OVERFLOW ? "reached" : "at most",
                  magnitude.text, nt_say_span(misfit->span).text);
}

nt_phrase nt_say_misfit(const nt_misfit *misfit)
{
    const nt_series *series = misfit->place->series;
    nt_phrase phrase = nt_say("%s, in %s: %s", nt_say_where(series->site).text,
                              nt_format_name(series->format), say_figures(misfit).text);
    if (misfit->kind == NT_WOULD_OVERFLOW && misfit->place->magnitude >= 2 * misfit->magnitude)
        nt_add(&phrase, ", ", "and later %s", nt_say_number(misfit->place->magnitude).text);
    if (misfit->repeats)
        nt_add(&phrase, "; ", "and %zu more on that line", misfit->repeats);
    return phrase;
}
