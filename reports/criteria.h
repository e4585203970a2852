/* What the user asks of a report beyond its own judgement: suppressions, limits, another format. */
#ifndef NT_CRITERIA_H
#define NT_CRITERIA_H

#include "reports/reports.h"

typedef struct nt_criteria nt_criteria;

nt_criteria *nt_criteria_new(void);
void nt_criteria_free(nt_criteria *criteria);

/* Each takes an option's value as it was typed, which must last, and may be called again. */
bool nt_criteria_suppress(nt_criteria *criteria, const char *path, nt_error *error);
bool nt_criteria_min_headroom(nt_criteria *criteria, const char *text, nt_error *error);
bool nt_criteria_max_abs(nt_criteria *criteria, const char *text, nt_error *error);
bool nt_criteria_as_format(nt_criteria *criteria, const char *name, nt_error *error);

/* Call before the trace is read. The criteria must outlast the report. */
void nt_report_judge_by(nt_report *report, const nt_criteria *criteria);

/* Writes the forecasts that it has not yet written, while the program runs. */
void nt_render_new_forecasts(nt_report *report, FILE *out);

#endif
