/* Reads a trace that is complete. */
#include "cli/trace.h"

nt_report *read_trace(const char *folder, nt_error *error)
{
    return read_trace_by(NULL, folder, error);
}

nt_report *read_trace_by(const nt_criteria *criteria, const char *folder, nt_error *error)
{
    nt_report *report = nt_report_open(folder, error);
    if (report && criteria)
        nt_report_judge_by(report, criteria);
    if (report && !nt_report_finish(report, error)) {
        nt_report_close(report);
        return NULL;
    }
    return report;
}
