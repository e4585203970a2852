/* Reads a trace that is complete. */
#include "cli/trace.h"

#include <unistd.h>

#define PROGRESS_WIDTH 40

/* Only a read of several megabytes is told of before its end. */
static void show_progress(uint64_t done, uint64_t total)
{
    static bool is_shown;
    if (done < total)
        fprintf(stderr, "\rnantrace: reading %.0f MB: %.0f%%", (double)total / 1e6,
                100.0 * (double)done / (double)total);
    else if (is_shown)
        fprintf(stderr, "\r%*s\r", PROGRESS_WIDTH, "");
    is_shown = done < total;
}

nt_report *read_trace(const char *folder, nt_error *error)
{
    return read_trace_by(NULL, folder, error);
}

nt_report *read_trace_by(const nt_criteria *criteria, const char *folder, nt_error *error)
{
    nt_report *report = nt_report_open(folder, error);
    if (report && isatty(STDERR_FILENO))
        nt_report_on_progress(report, show_progress);
    if (report && criteria)
        nt_report_judge_by(report, criteria);
    if (report && !nt_report_finish(report, error)) {
        nt_report_close(report);
        return NULL;
    }
    return report;
}
