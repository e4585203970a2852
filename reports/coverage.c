/* What the trace does not cover: lost records, unchecked ops, or everything. */
#include <inttypes.h>

#include "reports/ranks/ranks.h"

void nt_report_add_gap(nt_report *report, bool hides_faults, nt_phrase what)
{
    for (size_t i = 0; i < report->gaps.count; i++) {
        if (strcmp(report->gaps.items[i].text, what.text) == 0)
            return; /* every rank may have the same trouble */
    }
    nt_gap gap = {.text = xstrdup(what.text), .hides_faults = hides_faults};
    NT_APPEND(report->gaps, gap);
}

static void find_damage(nt_report *report, const nt_trace_file *file)
{
    if (!file->damaged)
        return;
    nt_phrase what =
        nt_say("%s:%" PRIu64 " is damaged and was skipped", file->path, file->first_damaged);
    if (file->damaged > 1)
        nt_add(&what, ", ", "as were later lines: %s in all", nt_say_count(file->damaged).text);
    nt_report_add_gap(report, true, what);
}

static void find_troubles(nt_report *report, const nt_process *process)
{
    for (size_t i = 0; i < process->troubles.count; i++) {
        const nt_trouble *trouble = &process->troubles.items[i];
        nt_report_add_gap(report, trouble->stopped,
                          nt_say("the tracer %s: %s",
                                 trouble->stopped ? "stopped checking" : "had trouble",
                                 trouble->message));
    }
}

static nt_phrase why_cut_short(const nt_run *run)
{
    if (run->stopped)
        return nt_say("nantrace stopped the program");
    if (run->signal)
        return nt_say("the program was killed by signal %" PRIu64, run->signal);
    return nt_say("its process was killed or is still running");
}

/* A crash and a file that could not be written are told in words of their own. */
static bool is_cut_short(const nt_trace *trace, const nt_trace_file *file)
{
    for (size_t i = 0; i < trace->losses.count; i++) {
        if (nt_trace_file_at(trace, trace->losses.items[i].file) == file)
            return false;
    }
    const nt_process *process = file->process;
    return file->torn || (process && !process->ended && !process->crash.signal);
}

static void find_cuts(nt_report *report)
{
    const nt_trace_file *first = NULL;
    uint64_t count = 0;
    for (size_t i = 0; i < report->trace->files.count; i++) {
        const nt_trace_file *file = report->trace->files.items[i];
        if (!is_cut_short(report->trace, file))
            continue;
        first = first ? first : file;
        count++;
    }
    if (!first)
        return;
    nt_phrase what = nt_say_cut_ranks(report->trace);
    if (!what.text[0]) {
        what = nt_say("%s was cut short", lbasename(first->path));
        if (count > 1)
            nt_add(&what, ", ", "like %s", nt_say_counted(count - 1, "other file").text);
    }
    nt_add(&what, ": ", "%s", why_cut_short(&report->trace->run).text);
    nt_report_add_gap(report, false, what);
}

static void take_census(nt_report *report)
{
    nt_phrase (*const tellers[])(const nt_trace *) = {nt_say_missing_ranks, nt_say_restarts,
                                                      nt_say_counted_ranks};
    for (size_t i = 0; i < NT_COUNT(tellers); i++) {
        nt_phrase what = tellers[i](report->trace);
        if (what.text[0])
            nt_report_add_gap(report, false, what);
    }
}

/* Why the tracer stopped checking, or NULL. */
static const char *first_stop(const nt_trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        const nt_process *process = trace->processes.items[i];
        for (size_t j = 0; j < process->troubles.count; j++) {
            if (process->troubles.items[j].stopped)
                return process->troubles.items[j].message;
        }
    }
    return trace->losses.count ? "the trace could not be written" : NULL;
}

void nt_report_find_gaps(nt_report *report)
{
    const nt_trace *trace = report->trace;
    nt_totals totals = nt_trace_totals(trace);
    for (size_t i = 0; i < trace->processes.count; i++)
        find_troubles(report, trace->processes.items[i]);
    nt_report_find_mishaps(report);
    if (totals.dropped && !trace->losses.count && first_stop(trace))
        nt_report_add_gap(
            report, true,
            nt_say("%s could not be checked", nt_say_counted(totals.dropped, "op").text));
    else if (totals.dropped && !trace->losses.count)
        nt_report_add_gap(report, true,
                          nt_say("the tracer fell behind and dropped the checks of %s",
                                 nt_say_counted(totals.dropped, "op").text));
    for (size_t i = 0; i < trace->files.count; i++)
        find_damage(report, trace->files.items[i]);
    if (totals.unwatched)
        nt_report_add_gap(
            report, false,
            nt_say("under --mode watch, %s were checked only where a symptom would show",
                   nt_say_counted(totals.unwatched, "op").text));
    if (totals.unwritten)
        nt_report_add_gap(report, false,
                          nt_say("the tracer left out %s to bound the trace's size",
                                 nt_say_counted(totals.unwritten, "record").text));
    take_census(report);
    find_cuts(report);
}

/* What the tracer itself said is better than any guess, and includes its remedy. */
static const char *first_trouble(const nt_trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++) {
        const nt_process *process = trace->processes.items[i];
        if (process->troubles.count)
            return process->troubles.items[0].message;
    }
    return first_stop(trace);
}

/* The first sentence of `run`'s hint is the reason, and the rest is the remedy. */
static const char *remedy_in(const char *hint)
{
    const char *stop = hint ? strstr(hint, ". ") : NULL;
    return stop ? stop + 2 : NULL;
}

nt_phrase nt_report_why_unobserved(const nt_report *report)
{
    uint64_t ops = nt_trace_totals(report->trace).ops;
    if (first_stop(report->trace))
        return nt_say("%s", first_stop(report->trace));
    if (ops)
        return nt_say(
            "%s ran, but none had a floating-point operand that the tracer could make out",
            nt_say_counted(ops, "op").text);
    const char *trouble = first_trouble(report->trace);
    const char *hint = trouble ? trouble : report->trace->run.hint;
    if (!trouble && remedy_in(hint))
        return nt_say("%.*s", (int)(remedy_in(hint) - hint - 1), hint);
    return nt_say("%s", hint ? hint : "the program made no CUDA call that the tracer saw");
}

nt_phrase nt_report_unobserved_remedy(const nt_report *report)
{
    if (nt_trace_totals(report->trace).ops && !first_stop(report->trace))
        return nt_say("declare the program's tensors with nantrace.h");
    if (first_trouble(report->trace))
        return nt_say("mend that, then let `nantrace doctor` test this machine");
    if (remedy_in(report->trace->run.hint))
        return nt_say("%s", remedy_in(report->trace->run.hint));
    return nt_say(
        "check that the program uses PyTorch or CUDA and that its launcher passes LD_PRELOAD on; "
        "`nantrace doctor` tests this machine");
}

static int compare_tallies(const void *left, const void *right)
{
    const nt_tally *a = left, *b = right;
    return a->count != b->count ? -NT_ORDER(a->count, b->count) : strcmp(a->name, b->name);
}

static void tally_site(nt_tallies *tallies, const nt_site *site)
{
    for (size_t i = 0; i < tallies->count; i++) {
        if (strcmp(tallies->items[i].name, site->name) == 0) {
            tallies->items[i].count += site->unchecked;
            return;
        }
    }
    NT_APPEND(*tallies, ((nt_tally){.name = site->name, .count = site->unchecked}));
}

nt_tallies nt_report_unchecked(const nt_report *report)
{
    nt_tallies tallies = {0};
    for (size_t i = 0; i < report->trace->processes.count; i++) {
        const nt_map *sites = &report->trace->processes.items[i]->sites;
        const nt_site *site;
        for (uint64_t id = 0; (site = nt_map_next(sites, &id));) {
            if (site->unchecked)
                tally_site(&tallies, site);
        }
    }
    NT_SORT(tallies, compare_tallies);
    return tallies;
}
