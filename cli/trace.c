/* Reads a trace that is complete. */
#include "cli/trace.h"

nt_report *read_trace(const char *folder, nt_error *error)
{
    nt_report *report = nt_report_open(folder, error);
    if (report && !nt_report_finish(report, error)) {
        nt_report_close(report);
        return NULL;
    }
    return report;
}
