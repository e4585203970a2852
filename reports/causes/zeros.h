/* Follows the zeros in a divisor back to where they began. */
#ifndef NT_ZEROS_H
#define NT_ZEROS_H

#include "reports/causes/flow.h"

typedef struct {
    const nt_operand *divisor; /* the input at whose zero the op has a pole; may be NULL */
    uint64_t count;            /* of zeros in it */

    nt_use guard; /* the output of an op whose eps was to keep them from zero, and is itself zero */
    double eps;

    nt_use source;    /* the earliest output seen to hold them */
    bool underflowed; /* there, from values that were not zero */
} nt_zeros;

nt_zeros nt_follow_zeros(nt_use output);

#endif
