/* How far each site and module stayed from the ends of its format. */
#include "reports/headroom/headroom.h"

#include <inttypes.h>

#include "reports/render/phrases.h"
#include "reports/symbols/names.h"

#define FEW 3

bool nt_follows_loss_scale(const nt_site *site, nt_phase phase, uint64_t elements)
{
    bool is_loss_or_scale = elements == 1 && !site->in_module && site->source == NT_ATEN;
    return phase == NT_BACKWARD || site->kind == NT_OP_SCALER || is_loss_or_scale;
}

bool nt_place_is_scaled(const nt_place *place)
{
    return place->loss_scaled || nt_format_bytes(place->series->format) == 1;
}

static bool has_loss_scaler(const nt_process *process, const nt_findings *findings)
{
    const nt_step *step;
    for (uint64_t key = 0; (step = nt_map_next(&process->steps, &key));) {
        if (step->facts.loss_scale > 0)
            return true;
    }
    return findings->skipped_steps > 0;
}

/* Other ops select their zeros, or add, which never rounds a result to zero. */
static bool can_flush(const nt_site *site)
{
    nt_op_kinds kinds = NT_OPS(COPY) | NT_OPS(MULTIPLY) | NT_OPS(PRODUCT) | NT_OPS(DIVIDE) |
                        NT_OPS(POWER) | NT_OPS(EXP) | NT_OPS(SOFTMAX);
    return site->source == NT_CUBLAS || kinds >> site->kind & 1;
}

/* NULL if the series ran in set-up only. */
static nt_place *measure(nt_process *process, size_t index)
{
    const nt_range_log *log = &process->ranges;
    nt_place place = {.process = process, .index = index, .series = &log->series.items[index]};
    double steps = 0;
    for (size_t i = 0; i < log->spans.count; i++) {
        const nt_span *span = &log->spans.items[i];
        const nt_range *range = nt_span_range(span, index);
        if (!range)
            continue;
        if (!place.peak || range->magnitude > place.magnitude) {
            place.peak = span;
            place.magnitude = range->magnitude;
        }
        double length = (double)(span->last_step - span->first_step + 1);
        steps += length;
        for (nt_share share = 0; share < NT_SHARE_COUNT; share++)
            place.shares[share] += (range->shares[share] - place.shares[share]) * length / steps;
    }
    if (!place.peak || !nt_format_is_float(place.series->format))
        return NULL;
    if (!can_flush(place.series->site))
        place.shares[NT_FLUSHED] = 0;
    place.bits = fmax(log2(nt_format_max(place.series->format)) - log2(place.magnitude), 0);
    return xmemdup(&place, sizeof place, sizeof place);
}

/* A place that is tight on purpose is of the least interest. */
static int compare_places(const nt_place *a, const nt_place *b)
{
    int order = NT_ORDER(nt_place_is_scaled(a), nt_place_is_scaled(b));
    if (!order)
        order = NT_ORDER(a->bits, b->bits);
    return order ? order : NT_ORDER(a->index, b->index);
}

static int compare_place_pointers(const void *left, const void *right)
{
    return compare_places(*(nt_place *const *)left, *(nt_place *const *)right);
}

static void list_sites(nt_headroom *headroom)
{
    nt_map by_output = {0};
    for (size_t i = 0; i < headroom->all.count; i++) {
        nt_place *place = headroom->all.items[i];
        const nt_series *series = place->series;
        uint64_t key = nt_hash_text(series->site->key, series->arg);
        key = nt_hash(key, &series->format, sizeof series->format);
        const nt_place *other = nt_map_get(&by_output, key);
        if (!other || compare_places(place, other) < 0)
            nt_map_put(&by_output, key, place);
    }
    nt_place *place;
    for (uint64_t key = 0; (place = nt_map_next(&by_output, &key));)
        NT_APPEND(headroom->sites, place);
    nt_map_clear(&by_output, NULL);
    NT_SORT(headroom->sites, compare_place_pointers);
}

static void list_modules(nt_headroom *headroom)
{
    nt_map by_name = {0};
    headroom->modules.items = XCNEWVEC(nt_module_headroom, headroom->sites.count + 1);
    for (size_t i = 0; i < headroom->sites.count; i++) {
        const nt_place *place = headroom->sites.items[i];
        const char *name = place->series->site->module;
        if (!name)
            continue;
        nt_module_headroom *module = nt_map_get(&by_name, nt_hash_text(0, name));
        if (!module) {
            module = &headroom->modules.items[headroom->modules.count++];
            module->tightest = place;
            nt_map_put(&by_name, nt_hash_text(0, name), module);
        }
        for (nt_share share = 0; share < NT_SHARE_COUNT; share++)
            module->shares[share] = fmax(module->shares[share], place->shares[share]);
    }
    nt_map_clear(&by_name, NULL);
}

/* A site that only passes a value on is as tight as the one that made it, and comes after it. */
static bool is_like_any(const nt_places *places, const nt_place *place)
{
    const char *module = place->series->site->module;
    for (size_t i = 0; i < places->count; i++) {
        const char *other = places->items[i]->series->site->module;
        if (places->items[i]->bits == place->bits ||
            (module && other && strcmp(module, other) == 0))
            return true;
    }
    return false;
}

static void list_tightest(nt_headroom *headroom)
{
    for (size_t i = 0; i < headroom->sites.count && headroom->tightest.count < FEW; i++) {
        nt_place *place = headroom->sites.items[i];
        if (!nt_place_is_scaled(place) && place->magnitude > 0 &&
            !is_like_any(&headroom->tightest, place))
            NT_APPEND(headroom->tightest, place);
    }
}

void nt_measure_headroom(nt_headroom *headroom, const nt_trace *trace, const nt_findings *findings)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        nt_process *process = trace->processes.items[i];
        bool scales = has_loss_scaler(process, findings);
        for (size_t index = 0; index < process->ranges.series.count; index++) {
            nt_place *place = measure(process, index);
            if (!place)
                continue;
            const nt_series *series = place->series;
            place->loss_scaled =
                scales && nt_follows_loss_scale(series->site, series->phase, series->elements);
            NT_APPEND(headroom->all, place);
        }
    }
    list_sites(headroom);
    list_modules(headroom);
    list_tightest(headroom);
}

void nt_headroom_free(nt_headroom *headroom)
{
    for (size_t i = 0; i < headroom->all.count; i++) {
        if (headroom->all.items[i]->stand_in)
            nt_op_free(headroom->all.items[i]->stand_in);
        free(headroom->all.items[i]);
    }
    free(headroom->all.items);
    free(headroom->sites.items);
    free(headroom->tightest.items);
    free(headroom->modules.items);
}

nt_op *nt_stand_in_op(nt_place *place, int64_t step)
{
    if (place->stand_in)
        return place->stand_in;
    const nt_series *series = place->series;
    nt_op *op = place->stand_in = nt_op_new(1);
    op->process = place->process;
    op->site = series->site;
    op->step = step;
    op->phase = series->phase == NT_SETUP ? NT_NO_PHASE : series->phase;
    op->coverage = NT_EXACT;
    nt_op_invent_output(op, series->arg, series->format);
    return op;
}

int64_t nt_first_fault_step(const nt_findings *findings, const nt_process *process)
{
    int64_t first = INT64_MAX;
    for (size_t i = 0; i < findings->findings.count; i++) {
        const nt_finding *finding = findings->findings.items[i];
        int64_t step = nt_finding_moment(finding).step;
        if (finding->severity == NT_FAULT && finding->origin.op->process == process && step < first)
            first = step;
    }
    return first;
}

nt_phrase nt_say_span(const nt_span *span)
{
    if (span->first_step == span->last_step)
        return nt_say("at step %" PRId64, span->first_step);
    return nt_say("in steps %" PRId64 " to %" PRId64, span->first_step, span->last_step);
}

nt_phrase nt_say_percent(double share)
{
    return nt_say("%.*f%%", share >= 0.0005 && share < 0.01, 100 * share);
}

nt_phrase nt_say_where(const nt_site *site)
{
    nt_phrase phrase = nt_short_name(site->name);
    nt_phrase place = nt_say_place(site);
    if (site->forward)
        nt_add(&phrase, " ", "(backward of %s)", nt_short_name(site->forward->name).text);
    if (site->module)
        nt_add(&phrase, " in ", "%s", site->module);
    if (place.text[0])
        nt_add(&phrase, " ", "(%s)", place.text);
    return phrase;
}
