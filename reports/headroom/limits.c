/* Makes a fault of each site that passed --min-headroom or --max-abs. */
#include "reports/headroom/limits.h"

#include "reports/suppress/suppressions.h"

const char *const nt_limit_options[] = {"--min-headroom", "--max-abs"};

typedef struct {
    nt_place *place;
    const nt_limit *limit;
    const nt_span *first, *last; /* in which it was passed */
    uint64_t spans;
} breach;

static bool covers(const nt_limit *limit, const nt_place *place)
{
    return !limit->modules || nt_glob_covers_module(limit->modules, place->series->site->module);
}

bool nt_limit_covers_any(const nt_limit *limit, const nt_headroom *headroom)
{
    for (size_t i = 0; i < headroom->sites.count; i++) {
        if (covers(limit, headroom->sites.items[i]))
            return true;
    }
    return false;
}

/* The last that names the place's module, else the last for all; or NULL. */
static const nt_limit *limit_for(const nt_limits *limits, nt_limit_kind kind, const nt_place *place)
{
    const nt_limit *best = NULL;
    for (size_t i = 0; i < limits->count; i++) {
        const nt_limit *limit = &limits->items[i];
        if (limit->kind == kind && covers(limit, place) &&
            (limit->modules || !best || !best->modules))
            best = limit;
    }
    return best;
}

static breach breach_of(const nt_limit *limit, nt_place *place)
{
    double ceiling = limit->kind == NT_MAX_ABS
                         ? limit->value
                         : nt_format_max(place->series->format) / exp2(limit->value);
    breach found = {.place = place, .limit = limit};
    const nt_range_log *log = &place->process->ranges;
    for (size_t i = 0; place->magnitude > ceiling && i < log->spans.count; i++) {
        const nt_range *range = nt_span_range(&log->spans.items[i], place->index);
        if (!range || range->magnitude <= ceiling)
            continue;
        found.last = &log->spans.items[i];
        if (!found.spans++)
            found.first = found.last;
    }
    return found;
}

static int compare_breaches(const void *left, const void *right)
{
    const breach *a = left, *b = right;
    int order = NT_ORDER(a->first->first_step, b->first->first_step);
    if (!order)
        order = NT_ORDER(a->place->index, b->place->index);
    if (!order)
        order = NT_ORDER(a->place->process->rank, b->place->process->rank);
    return order ? order : NT_ORDER(a->limit->kind, b->limit->kind);
}

static nt_diagnosis diagnose(const breach *found)
{
    const nt_place *place = found->place;
    const char *format = nt_format_name(place->series->format);
    nt_diagnosis diagnosis = {
        .cause = NT_OVERFLOW,
        .deed = nt_say("passed %s %s", nt_limit_options[found->limit->kind], found->limit->text),
        .evidence = nt_say("%s reached %s %s", place->series->arg,
                           nt_say_number(nt_span_range(found->first, place->index)->magnitude).text,
                           nt_say_span(found->first).text),
        .remedy = nt_say("scale or normalise its inputs, or give its module a limit of its own"),
    };
    if (place->peak != found->first)
        nt_add(&diagnosis.evidence, ", ", "and %s %s", nt_say_number(place->magnitude).text,
               nt_say_span(place->peak).text);
    nt_add(&diagnosis.evidence, ", ", "which is finite and %.1f bits below the end of %s",
           place->bits, format);
    return diagnosis;
}

static nt_finding *finding_of(const breach *found)
{
    nt_op *op = nt_stand_in_op(found->place, found->first->first_step);
    nt_finding *finding = XCNEW(nt_finding);
    finding->severity = NT_FAULT;
    finding->origin = (nt_origin){.op = op, .operand = op->operands.items, .finite = true};
    finding->diagnosis = diagnose(found);
    finding->count = found->spans;
    finding->last_step = found->last->last_step;
    return finding;
}

typedef NT_LIST(breach) breaches;

/* Once a NaN or Inf has done harm, large values are no news. */
static breaches find_breaches(const nt_limits *limits, const nt_findings *findings,
                              const nt_headroom *headroom)
{
    breaches all = {0};
    for (size_t i = 0; limits->count && i < headroom->all.count; i++) {
        nt_place *place = headroom->all.items[i];
        for (nt_limit_kind kind = 0; !nt_place_is_scaled(place) && kind < NT_LIMIT_KIND_COUNT;
             kind++) {
            const nt_limit *limit = limit_for(limits, kind, place);
            breach found = limit ? breach_of(limit, place) : (breach){0};
            if (found.first &&
                found.first->last_step < nt_first_fault_step(findings, place->process))
                NT_APPEND(all, found);
        }
    }
    NT_SORT(all, compare_breaches);
    return all;
}

void nt_enforce_limits(const nt_limits *limits, nt_findings *findings, nt_headroom *headroom)
{
    size_t place = 0;
    while (place < findings->findings.count &&
           findings->findings.items[place]->severity == NT_FAULT)
        place++;

    breaches all = find_breaches(limits, findings, headroom);
    nt_map seen = {0};
    for (size_t i = 0; i < all.count; i++) {
        uint64_t key = all.items[i].place->series->site->key;
        if (nt_map_get(&seen, key))
            continue;
        nt_map_put(&seen, key, &all.items[i]);
        nt_insert_finding(findings, place++, finding_of(&all.items[i]));
    }
    nt_map_clear(&seen, NULL);
    free(all.items);
}
