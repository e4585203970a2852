/* Joins the reader to replay, and gives the verdict. */
#include "reports/report.h"

#include <errno.h>

#include "reports/base/json.h"
#include "reports/ranks/ranks.h"
#include "reports/symbols/callers.h"

nt_report *nt_report_open(const char *folder, nt_error *error)
{
    nt_report *report = XCNEW(nt_report);
    report->review = nt_review_new();
    report->trace = nt_trace_open(folder, nt_findings_listener(&report->found), error);
    if (report->trace)
        return report;
    free(report);
    return NULL;
}

void nt_report_on_progress(nt_report *report, nt_progress *tell)
{
    report->trace->progress.tell = tell;
}

nt_report *nt_report_open_file(const char *path)
{
    nt_report *report = XCNEW(nt_report);
    report->review = nt_review_new();
    report->trace = nt_trace_open_file(path, nt_findings_listener(&report->found));
    return report;
}

bool nt_report_poll(nt_report *report, nt_error *error)
{
    if (report->finished)
        return true;
    nt_review_before_reading(report);
    bool read = nt_trace_read(report->trace, false, error);
    nt_judge_unclaimed_ways(&report->found, report->trace);
    nt_review_after_reading(report);
    return read;
}

bool nt_report_finish(nt_report *report, nt_error *error)
{
    if (report->finished)
        return true;
    nt_review_before_reading(report);
    if (!nt_trace_read(report->trace, true, error) || !nt_triage_ranks(report, error))
        return false;
    nt_judge_held_ways(&report->found, report->trace);
    nt_review_warn(report);
    nt_judge_the_rest(&report->found, report->trace);
    nt_compare_ranks(&report->found, report->trace);
    nt_review_finish(report);
    nt_report_find_gaps(report);
    report->finished = true;
    return true;
}

bool nt_report_awaits_processes(const nt_report *report)
{
    for (size_t i = 0; i < report->trace->files.count; i++) {
        const nt_trace_file *file = report->trace->files.items[i];
        if (file->process && !file->process->ended && !file->put_off)
            return true;
    }
    return false;
}

void nt_report_close(nt_report *report)
{
    if (!report)
        return;
    for (size_t i = 0; i < report->gaps.count; i++)
        free(report->gaps.items[i].text);
    free(report->gaps.items);
    nt_review_free(report);
    nt_findings_free(&report->found);
    nt_trace_close(report->trace);
    free(report);
}

nt_verdict nt_report_verdict(const nt_report *report)
{
    if (report->found.findings.count)
        return report->found.findings.items[0]->severity;

    if (!nt_trace_totals(report->trace).scanned)
        return NT_UNOBSERVED;
    for (size_t i = 0; i < report->gaps.count; i++) {
        if (report->gaps.items[i].hides_faults)
            return NT_WARNING;
    }
    return NT_CLEAN;
}

const char *nt_verdict_name(nt_verdict verdict)
{
    static const char *const names[] = {
        [NT_UNOBSERVED] = "unobserved", [NT_CLEAN] = "clean", [NT_WARNING] = "warning",
        [NT_CRASH] = "crash",           [NT_FAULT] = "fault",
    };
    return names[verdict];
}

const nt_finding *nt_report_next_alert(nt_report *report)
{
    for (size_t i = 0; i < report->found.findings.count; i++) {
        nt_finding *finding = report->found.findings.items[i];
        if (finding->severity == NT_FAULT && !finding->alerted) {
            finding->alerted = true;
            return finding;
        }
    }
    return NULL;
}

nt_process *nt_report_leading_process(const nt_report *report)
{
    if (report->found.findings.count)
        return report->found.findings.items[0]->origin.op->process;

    nt_process *busiest = NULL;
    for (size_t i = 0; i < report->trace->processes.count; i++) {
        nt_process *process = report->trace->processes.items[i];
        if (!busiest || nt_process_totals(process).ops > nt_process_totals(busiest).ops)
            busiest = process;
    }
    return busiest;
}

const nt_numbering *nt_report_numbering(const nt_report *report)
{
    const nt_process *process = nt_report_leading_process(report);
    const nt_numbering *numbering = process ? nt_process_numbering(process) : NULL;
    return numbering && numbering->how ? numbering : NULL;
}

/* A library's frames are slow to look up and seldom shown, so only those of findings are saved. */
static void save_stack(const nt_site *site, bool libraries_too, FILE *out)
{
    for (size_t i = 0; i < site->stack.count; i++) {
        nt_address address = site->stack.items[i];
        if (!libraries_too && nt_object_is_library(address.object))
            continue;
        cJSON *record = nt_symbol_record(address);
        if (record)
            nt_write_json(record, false, out);
    }
}

static void save_stacks(const nt_report *report, FILE *out)
{
    for (size_t i = 0; i < report->found.findings.count; i++)
        save_stack(report->found.findings.items[i]->origin.op->site, true, out);
    for (size_t i = 0; i < report->trace->processes.count; i++) {
        const nt_site *site;
        for (uint64_t id = 0; (site = nt_map_next(&report->trace->processes.items[i]->sites, &id));)
            save_stack(site, false, out);
    }
}

bool nt_report_save_symbols(nt_report *report, nt_error *error)
{
    const nt_trace_file *file = report->trace->run.file;
    if (!file)
        return nt_fail(error,
                       "%s has no run.jsonl to keep source lines in; `nantrace run` makes it",
                       report->trace->folder);

    FILE *out = fopen(file->path, "ae");
    bool saved = out != NULL;
    if (out) {
        save_stacks(report, out);
        saved = !ferror(out);
        saved &= fclose(out) == 0;
    }
    return saved || nt_fail(error,
                            "cannot save source lines in %s: %s; read the trace before the "
                            "program is rebuilt",
                            file->path, strerror(errno));
}
