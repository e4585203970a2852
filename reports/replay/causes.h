/* Why an origin's value was not finite, and what to do about it. */
#ifndef NT_CAUSES_H
#define NT_CAUSES_H

#include "reports/base/words.h"
#include "reports/replay/lineage.h"

typedef enum {
    NT_UNKNOWN_CAUSE,
    NT_OVERFLOW,
    NT_CAST_OVERFLOW,
    NT_DIVIDE_BY_ZERO,
    NT_INVALID,
    NT_BAD_INPUT,
    NT_UNINITIALIZED,
    NT_UNDERFLOW,
    NT_PRECISION_LOSS,
    NT_DTYPE_MISMATCH,
    NT_CAUSE_COUNT
} nt_cause;

extern const char *const nt_cause_names[NT_CAUSE_COUNT];

typedef struct {
    nt_cause cause;
    nt_phrase deed; /* follows the op's name: "overflowed fp16" */
    nt_phrase evidence, remedy;
    nt_phrase doubt; /* why this may not be the origin; empty if it is certain */
} nt_diagnosis;

nt_diagnosis nt_diagnose(const nt_origin *origin);

static inline bool nt_cause_is_overflow(nt_cause cause)
{
    return cause == NT_OVERFLOW || cause == NT_CAST_OVERFLOW;
}

/* For the rules themselves */

/* An origin, with what most rules ask of it. */
typedef struct {
    const nt_origin *origin;
    const nt_op *op;
    const nt_operand *output;
    nt_kinds kinds; /* that began here */
    nt_format format;
    const char *format_name;
    double limit;
    bool out_of_range; /* the output holds what its format makes of too large a value */
} nt_subject;

/* If the subject bears a rule out, it says how in `evidence` and returns true. */
typedef bool nt_test(const nt_subject *subject, nt_phrase *evidence);

/* In evidence.c. */
nt_test nt_came_from_host, nt_was_never_written, nt_was_filled_with_nan, nt_has_no_writer;
nt_test nt_was_not_checked, nt_was_given_non_finite, nt_is_a_meant_inf, nt_read_a_meant_inf;
nt_test nt_product_can_reach_limit, nt_accumulator_can_overflow, nt_has_no_explanation;
nt_test nt_scalar_does_not_fit, nt_wider_input_does_not_fit, nt_output_is_near_limit;
nt_test nt_input_is_near_limit, nt_run_up_is_rising, nt_factors_can_reach_limit;
nt_test nt_sum_can_reach_limit, nt_square_can_reach_limit, nt_exp_can_reach_limit;
nt_test nt_input_has_zeros, nt_made_nan_of_a_mask, nt_made_nan;

#endif
