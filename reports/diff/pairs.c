/* Finds the same op in two runs, whose code may lie elsewhere and may have been edited. */
#include "reports/diff/diff.h"
#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"

/* Outputs are paired by the text of their lines, and what is left by their functions alone. Those
 * that are still alike are paired in the order in which they first ran. */
typedef enum {
    BY_TEXT,
    BY_FUNCTION,
    PASS_COUNT
} pass;

typedef struct output {
    const nt_site *site;
    const char *arg;
    NT_LIST(size_t) series;
    struct output *partner;
} output;

typedef NT_LIST(output *) outputs;

static uint64_t key_of(const output *item, pass by)
{
    const nt_site *site = item->site;
    /* A kernel's template arguments hold its formats. */
    uint64_t key = nt_hash_text(0, by == BY_TEXT ? site->name : nt_bare_name(site->name).text);
    key = nt_hash_text(nt_hash_text(nt_hash_text(key, item->arg), site->module), site->node);
    nt_callers callers = nt_site_callers(site);
    for (size_t i = 0; i < callers.count; i++) {
        const nt_frame *frame = callers.frames[i];
        key = nt_hash_text(key, frame->function ? nt_bare_name(frame->function).text : NULL);
        if (by == BY_TEXT && frame->text)
            key = nt_hash_text(key, frame->text);
        else if (by == BY_TEXT)
            key = nt_hash(key, &frame->line, sizeof frame->line);
    }
    return key;
}

static outputs outputs_of(const nt_process *process, uint64_t *casts)
{
    outputs list = {0};
    nt_map by_place = {0};
    for (size_t i = 0; i < process->ranges.series.count; i++) {
        const nt_series *series = &process->ranges.series.items[i];
        if (series->site->kind == NT_OP_COPY) {
            ++*casts;
            continue;
        }
        uint64_t key = nt_hash_text((uintptr_t)series->site, series->arg);
        output *item = nt_map_get(&by_place, key);
        if (!item) {
            item = XCNEW(output);
            *item = (output){.site = series->site, .arg = series->arg};
            nt_map_put(&by_place, key, item);
            NT_APPEND(list, item);
        }
        NT_APPEND(item->series, i);
    }
    nt_map_clear(&by_place, NULL);
    return list;
}

/* The unpaired outputs, each under its key or, if that is taken, the next key in a chain. */
static nt_map index_unpaired(const outputs *list, pass by)
{
    nt_map index = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->partner)
            continue;
        uint64_t key = key_of(list->items[i], by);
        while (nt_map_get(&index, key))
            key = nt_hash_text(key, "again");
        nt_map_put(&index, key, list->items[i]);
    }
    return index;
}

static void pair_up(const outputs lists[NT_RUNS], pass by)
{
    nt_map of_a = index_unpaired(&lists[NT_RUN_A], by), of_b = index_unpaired(&lists[NT_RUN_B], by);
    output *a;
    for (uint64_t key = 0; (a = nt_map_next(&of_a, &key));) {
        a->partner = nt_map_get(&of_b, key);
        if (a->partner)
            a->partner->partner = a;
    }
    nt_map_clear(&of_a, NULL);
    nt_map_clear(&of_b, NULL);
}

static void add_pair(nt_pairing *pairing, const output *a)
{
    nt_pair pair = {0};
    for (int run = 0; run < NT_RUNS; run++) {
        const output *item = run == NT_RUN_A ? a : a->partner;
        for (size_t i = 0; i < item->series.count; i++)
            NT_APPEND(pair.series[run], item->series.items[i]);
    }
    NT_APPEND(pairing->pairs, pair);
    size_t last = pairing->pairs.count - 1;
    pairing->formats_differ |= nt_pair_series_in(pairing, last, NT_RUN_A)->format !=
                               nt_pair_series_in(pairing, last, NT_RUN_B)->format;
}

nt_pairing nt_pair_series(const nt_process *a, const nt_process *b)
{
    nt_pairing pairing = {.processes = {a, b}};
    outputs lists[NT_RUNS];
    for (int run = 0; run < NT_RUNS; run++)
        lists[run] = outputs_of(pairing.processes[run], &pairing.casts);
    for (pass by = 0; by < PASS_COUNT; by++)
        pair_up(lists, by);
    for (size_t i = 0; i < lists[NT_RUN_A].count; i++) {
        if (lists[NT_RUN_A].items[i]->partner)
            add_pair(&pairing, lists[NT_RUN_A].items[i]);
    }

    for (int run = 0; run < NT_RUNS; run++) {
        pairing.unpaired[run] = lists[run].count - pairing.pairs.count;
        for (size_t i = 0; i < lists[run].count; i++) {
            free(lists[run].items[i]->series.items);
            free(lists[run].items[i]);
        }
        free(lists[run].items);
    }
    return pairing;
}

void nt_pairing_free(nt_pairing *pairing)
{
    for (size_t i = 0; i < pairing->pairs.count; i++) {
        for (int run = 0; run < NT_RUNS; run++)
            free(pairing->pairs.items[i].series[run].items);
    }
    free(pairing->pairs.items);
}
