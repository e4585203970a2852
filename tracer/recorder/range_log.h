/* The range of every output of every site, written for one span of steps after another. */
#ifndef NT_RANGE_LOG_H
#define NT_RANGE_LOG_H

#include "tracer/recorder/leaps.h"

typedef struct {
    nt_map by_output;
    NT_ARRAY(struct nt_series *) series; /* in the order of their ids */
    size_t declared;                     /* how many of them are in the file */
    uint64_t first_step;                 /* of the span that is being gathered */
    uint64_t figures;                    /* written so far */
    nt_leaps leaps;
} nt_range_log;

/* Call once the op's step is final. */
void nt_range_log_add(nt_range_log *log, const nt_op *op);

/* `loss` is NULL if the step had none. */
void nt_range_log_end_step(nt_range_log *log, nt_file *file, uint64_t step, const double *loss);

/* Writes the span that ends at `step`, unless it is in the file. */
void nt_range_log_finish(nt_range_log *log, nt_file *file, uint64_t step);

/* Steps are about to be counted from 0 again. */
void nt_range_log_restart(nt_range_log *log);

#endif
