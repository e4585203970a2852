/* Notices a loss far above its recent level, and remembers the outputs that leapt just before. */
#ifndef NT_LEAPS_H
#define NT_LEAPS_H

#include "tracer/core/op.h"
#include "tracer/recorder/file.h"

#define NT_LEAPS_PER_STEP 8

/* The recent magnitudes of one series. */
typedef struct {
    double usual;  /* the greatest of the steps before `step`, fading with age */
    double latest; /* in `step` */
    uint64_t step, steps_seen;
} nt_level;

typedef struct {
    uint64_t series, step;
    double magnitude, usual;
    bool after_loss;
} nt_leap;

/* In the order of their ops, each far greater than the one before. */
typedef struct {
    nt_leap items[NT_LEAPS_PER_STEP];
    unsigned count;
} nt_step_leaps;

typedef struct {
    nt_step_leaps previous, current;
    double first_loss, usual_loss, loss_noise;
    uint64_t losses;
    unsigned written;
} nt_leaps;

void nt_leaps_add(nt_leaps *leaps, nt_level *level, uint64_t series, const nt_op *op,
                  double magnitude);

/* A `leap` record if the loss, which may be NULL, leapt; else NULL. */
nt_json *nt_leaps_end_step(nt_leaps *leaps, uint64_t step, const double *loss);

#endif
