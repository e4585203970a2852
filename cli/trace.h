/* Reads a trace that is complete. */
#ifndef NT_CLI_TRACE_H
#define NT_CLI_TRACE_H

#include "reports/criteria.h"

/* The finished report of the trace in `folder`, or NULL and the reason. */
nt_report *read_trace(const char *folder, nt_error *error);
nt_report *read_trace_by(const nt_criteria *criteria, const char *folder, nt_error *error);

#endif
