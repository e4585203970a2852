/* The range of every output of every site over the run: `series`, `ranges` and `leap` records. */
#ifndef NT_REPORTS_RANGE_LOG_H
#define NT_REPORTS_RANGE_LOG_H

#include "reports/trace/op.h"

typedef enum {
    NT_SUBNORMAL,
    NT_FLUSHED,
    NT_SATURATED,
    NT_SHARE_COUNT
} nt_share;

extern const char *const nt_share_names[NT_SHARE_COUNT];

/* What one site wrote to one argument in one format. */
typedef struct {
    struct nt_site *site;
    char *arg;
    nt_format format;
    nt_phase phase;    /* of its first op */
    uint64_t elements; /* likewise */
} nt_series;

/* A series in one span. A mask of a format's least value does not count towards the magnitude. */
typedef struct {
    double magnitude; /* the greatest that was finite, to five digits; negative if it did not run */
    float shares[NT_SHARE_COUNT];
    nt_kinds kinds;
} nt_range;

/* Steps that follow one another: one each at first, and more as the run goes on. */
typedef struct {
    int64_t first_step, last_step;
    NT_LIST(nt_range) ranges; /* by series; ask nt_span_range() */
} nt_span;

typedef struct {
    size_t series;
    int64_t step;
    double magnitude, usual;
} nt_output_leap;

typedef struct {
    int64_t step;
    double loss, usual;
    NT_LIST(nt_output_leap) outputs; /* in the order of their ops */
} nt_loss_leap;

/* An output with which its site reached a new power of two. */
typedef struct {
    const struct nt_site *site;
    nt_format format;
    nt_phase phase;
    uint64_t elements;
    int64_t step;
    double magnitude;
    size_t previous; /* the site's high before it, from 1; or 0 */
} nt_high;

typedef struct {
    NT_LIST(nt_series) series; /* in the order in which they first ran */
    NT_LIST(nt_span) spans;    /* oldest first */
    NT_LIST(nt_loss_leap) leaps;
    NT_LIST(nt_high) highs; /* in the order in which they were read */
    nt_map extremes;        /* by site; private */
} nt_range_log;

/* `series` is an index. NULL if it did not run in the span. */
const nt_range *nt_span_range(const nt_span *span, size_t series);

/* In extremes.c: learns what the op adds to its site's highs and constants. */
void nt_note_extremes(const nt_op *op);

/* The least positive scalar that the site added or clamped to, such as an eps; or 0. */
double nt_least_constant(const nt_range_log *log, const struct nt_site *site);

/* Each is false if its record makes no sense. */
bool nt_take_series(struct nt_process *process, const cJSON *record);
bool nt_take_ranges(struct nt_process *process, const cJSON *record);
bool nt_take_leap(struct nt_process *process, const cJSON *record);

void nt_range_log_forget_steps(nt_range_log *log);
void nt_range_log_free(nt_range_log *log);

#endif
