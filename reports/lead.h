/* What `nantrace bisect` needs of a trace to plan its next run. Steps have the program's own
 * numbers, where it has any. */
#ifndef NT_REPORTS_LEAD_H
#define NT_REPORTS_LEAD_H

#include "reports/reports.h"

/* Where the origin of a failure lies. */
typedef enum {
    NT_IN_SIGHT,
    NT_IN_WATCHED_STEP,
    NT_IN_COMPILED_CODE, /* perhaps */
    NT_BEFORE_THE_RUN,   /* the value was there from set-up, and may be a checkpoint's */
    NT_IN_OUTSIDE_DATA,  /* no op made it, and nothing says how old it is */
} nt_whereabouts;

typedef struct {
    int64_t step;         /* the first that is known to be wrong */
    int64_t symptom_step; /* by the end of which the failure shows */
    int64_t first_number; /* of the process's first step */
    nt_whereabouts origin;
    const char *op;

    /* These tell that op from all others. `line` is 0 unless it is Python's. */
    uint64_t rank, op_id, line;
    const char *sign; /* "NaN", "+Inf", "-Inf" or "raises" */
} nt_lead;

/* False if the report has no fault or crash. `op` lasts as long as the report. */
bool nt_report_lead(const nt_report *report, nt_lead *lead);

/* The latest step that has ended; -1 if none has. */
int64_t nt_report_progress(const nt_report *report);

bool nt_report_ran_out_of_memory(const nt_report *report);

/* Whether a fault may lie in something that the trace lacks. */
bool nt_report_may_hide_faults(const nt_report *report);

#endif
