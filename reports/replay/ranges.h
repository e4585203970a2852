/* What an op's ranges say about how near it came to its format's limit. */
#ifndef NT_RANGES_H
#define NT_RANGES_H

#include "reports/trace/process.h"

#define NT_RUN_UP_POINTS 6

/* A site's last points up to an op's step, oldest first. Of the steps before that were not
 * finite, one after another, only the first is there. */
typedef struct {
    nt_point points[NT_RUN_UP_POINTS];
    size_t count;
} nt_run_up;

nt_run_up nt_run_up_to(const nt_op *op, const nt_operand *output);

/* In the top quarter of the format's positive exponents: from 4,094 on in fp16. */
bool nt_is_near_limit(double magnitude, nt_format format);

/* A checked operand whose earlier contents the op may have used, and whose range is sound. */
bool nt_is_input(const nt_operand *operand);

/* The input of greatest magnitude other than `except`, or NULL. */
const nt_operand *nt_largest_input(const nt_op *op, const nt_operand *except);

/* The two greatest magnitudes among a kernel's inputs and scalars; 0 where there is none. */
typedef struct {
    double magnitudes[2];
    const char *names[2];
} nt_factors;

nt_factors nt_largest_factors(const nt_op *op);

/* A scalar that is this kind of non-finite value, or NULL. */
const nt_scalar *nt_scalar_of_kind(const nt_op *op, nt_kind kind);

/* A finite scalar that would round to this kind of Inf in `format`, or NULL. */
const nt_scalar *nt_scalar_beyond(const nt_op *op, nt_format format, nt_kind kind);

#endif
