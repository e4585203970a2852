/* What the tracer measured of rounding: `tally` and `positions` records. */
#ifndef NT_REPORTS_ROUNDING_H
#define NT_REPORTS_ROUNDING_H

#include "reports/trace/op.h"

typedef enum {
    NT_NO_MEASURE,
    NT_CHANGED,
    NT_NONZERO,
    NT_MEASURE_COUNT
} nt_measure;

/* Steps in which a site's counts were alike, and an output from the first of them. */
typedef struct {
    nt_op *op;
    nt_operand *output;
    uint64_t steps;
    int64_t last_step;
    double count, due;
} nt_stretch;

typedef struct {
    nt_measure measure;
    NT_LIST(nt_stretch) stretches; /* oldest first; never empty */
} nt_site_tally;

/* Positions that were put in a 16-bit format, and an op that then computed with them. */
typedef struct {
    nt_op *op, *reader;
    nt_operand *output, *input;
    double spacing;
} nt_positions_use;

typedef struct {
    nt_map tallies; /* by site and measure */
    NT_LIST(nt_positions_use) positions;
} nt_rounding;

/* Each is false if its record makes no sense. */
bool nt_take_tally(struct nt_process *process, const cJSON *record);
bool nt_take_positions(struct nt_process *process, const cJSON *record);

void nt_rounding_free(nt_rounding *rounding);

#endif
