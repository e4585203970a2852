/* Which of a job's ranks the trace has, and in what state. */
#include <inttypes.h>

#include "reports/ranks/ranks.h"

#define MOST_RANGES 6
#define MOST_RANKS  (1 << 20) /* that are listed as missing, whatever a file claims */

static int compare_ranks(const void *left, const void *right)
{
    return NT_ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

void nt_sort_ranks(nt_integers *ranks)
{
    NT_SORT(*ranks, compare_ranks);
    size_t kept = 0;
    for (size_t i = 0; i < ranks->count; i++) {
        if (!kept || ranks->items[kept - 1] != ranks->items[i])
            ranks->items[kept++] = ranks->items[i];
    }
    ranks->count = kept;
}

nt_phrase nt_say_ranks(const nt_integers *ranks)
{
    nt_phrase list = {""};
    size_t next = 0;
    for (int said = 0; next < ranks->count && said < MOST_RANGES; said++) {
        uint64_t first = ranks->items[next++], last = first;
        while (next < ranks->count && ranks->items[next] == last + 1)
            last = ranks->items[next++];
        nt_add(&list, ", ", "%" PRIu64, first);
        if (last > first)
            nt_add(&list, "-", "%" PRIu64, last);
    }
    if (next < ranks->count)
        nt_add(&list, " ", "and %s more", nt_say_count(ranks->count - next).text);
    return ranks->count ? nt_say("rank%s %s", ranks->count > 1 ? "s" : "", list.text) : list;
}

static nt_integers ranks_that(const nt_trace *trace, bool (*test)(const nt_trace_file *file))
{
    nt_integers ranks = {0};
    for (size_t i = 0; i < trace->files.count; i++) {
        const nt_trace_file *file = trace->files.items[i];
        if (file->process && test(file))
            NT_APPEND(ranks, file->process->rank);
    }
    nt_sort_ranks(&ranks);
    return ranks;
}

/* The ranks, and then a predicate in the singular or the plural. */
static nt_phrase say_of_ranks(nt_integers ranks, const char *one, const char *several)
{
    nt_phrase phrase = nt_say_ranks(&ranks);
    if (ranks.count)
        nt_add(&phrase, " ", "%s", ranks.count > 1 ? several : one);
    free(ranks.items);
    return phrase;
}

static bool is_in_a_job(const nt_trace_file *file)
{
    return file->process->placement.world > 1;
}

static nt_placement greatest_figures(const nt_trace *trace)
{
    nt_placement most = {0};
    for (size_t i = 0; i < trace->processes.count; i++) {
        const nt_placement *placement = &trace->processes.items[i]->placement;
        most.world = placement->world > most.world ? placement->world : most.world;
        most.attempt = placement->attempt > most.attempt ? placement->attempt : most.attempt;
    }
    return most;
}

nt_phrase nt_say_missing_ranks(const nt_trace *trace)
{
    uint64_t world = greatest_figures(trace).world;
    nt_integers traced = ranks_that(trace, is_in_a_job), missing = {0};
    size_t present = 0;
    for (uint64_t rank = 0; world > 1 && rank < world && rank < MOST_RANKS; rank++) {
        if (present < traced.count && traced.items[present] == rank)
            present++;
        else
            NT_APPEND(missing, rank);
    }
    free(traced.items);
    nt_phrase absent = say_of_ranks(missing, "is missing", "are missing");
    if (!absent.text[0])
        return absent;
    return nt_say("traced %s of %s ranks; %s. Copy the other hosts' folders into this one, or put "
                  "`nantrace run` inside the launcher",
                  nt_say_count(present).text, nt_say_count(world).text, absent.text);
}

static bool was_restarted(const nt_trace_file *file)
{
    return file->process->placement.attempt > 0;
}

nt_phrase nt_say_restarts(const nt_trace *trace)
{
    nt_phrase phrase = say_of_ranks(ranks_that(trace, was_restarted), "was restarted or requeued",
                                    "were restarted or requeued");
    if (phrase.text[0])
        nt_add(&phrase, " ", "%s; steps count from 0 in each attempt",
               nt_say_counted(greatest_figures(trace).attempt, "time").text);
    return phrase;
}

static bool is_cut_rank(const nt_trace_file *file)
{
    return is_in_a_job(file) && (file->torn || !file->process->ended);
}

nt_phrase nt_say_cut_ranks(const nt_trace *trace)
{
    return say_of_ranks(ranks_that(trace, is_cut_rank), "was cut short", "were cut short");
}

static bool was_only_counted(const nt_trace_file *file)
{
    return file->put_off;
}

nt_phrase nt_say_counted_ranks(const nt_trace *trace)
{
    nt_phrase phrase = say_of_ranks(ranks_that(trace, was_only_counted), "shows", "show");
    if (phrase.text[0])
        nt_add(&phrase, " ",
               "nothing that other ranks do not; to save memory, notes, ranges and "
               "counts of symptoms are of those others only");
    return phrase;
}
