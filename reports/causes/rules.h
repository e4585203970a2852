/* The rules that give an origin its cause and remedy, and the tests of the evidence behind them. */
#ifndef NT_RULES_H
#define NT_RULES_H

#include "reports/causes/zeros.h"
#include "reports/replay/causes.h"

/* An origin, with what most rules ask of it. */
typedef struct {
    const nt_origin *origin;
    const nt_op *op;
    const nt_operand *output;
    nt_use use;     /* those two */
    nt_kinds kinds; /* that began here */
    nt_format format;
    const char *format_name;
    double limit;
    bool out_of_range; /* the output holds what its format makes of too large a value */
    nt_zeros zeros;    /* in its divisor, or the argument of its log */
} nt_subject;

/* If the subject bears a rule out, it says how in `evidence` and returns true. */
typedef bool nt_test(const nt_subject *subject, nt_phrase *evidence);

/* The deed and the remedy may hold blanks, which remedies.c fills in. */
typedef struct {
    nt_op_kinds ops;
    nt_cause cause;
    nt_test *test;
    const char *deed, *remedy;
} nt_rule;

/* The first rule that the subject bears out. There always is one. */
const nt_rule *nt_rule_for(const nt_subject *subject, nt_phrase *evidence);

nt_phrase nt_fill_in(const char *pattern, const nt_subject *subject);
nt_phrase nt_remedy_for(const nt_rule *rule, const nt_subject *subject,
                        const nt_diagnosis *diagnosis);

/* For the tests */

#define NUMBER(value) nt_say_number(value).text
#define KINDS(kinds)  nt_say_kinds(kinds).text

/* Words the evidence, and returns true. */
NT_PRINTF(2) bool nt_found(nt_phrase *evidence, const char *format, ...);

/* A numeric argument of the op. */
double nt_scalar_or(const nt_op *op, const char *name, double otherwise);

static inline const char *nt_input_label(const nt_subject *subject, const nt_operand *input)
{
    return nt_label_of((nt_use){subject->op, input});
}

/* crashes.c: ops that raised */
nt_test nt_mixed_a_weight_with_another_dtype, nt_mixed_two_dtypes, nt_refused_a_dtype, nt_raised;

/* inputs.c: values that no checked op computed */
nt_test nt_came_from_checkpoint, nt_came_from_batch, nt_came_from_host, nt_was_never_written;
nt_test nt_was_filled_with_nan, nt_has_no_writer, nt_was_not_checked, nt_was_given_non_finite;
nt_test nt_read_an_unchecked_input;
nt_test nt_was_only_watched;

/* masks.c: infinities that the program asked for */
nt_test nt_is_a_meant_inf, nt_read_a_meant_inf, nt_made_nan_of_a_mask, nt_masked_a_whole_row;
nt_test nt_multiplied_a_mask_by_zero, nt_subtracted_two_masks, nt_added_two_masks;
nt_test nt_mask_does_not_fit;

/* products.c: cuBLAS and ATen's products */
nt_test nt_product_can_reach_limit, nt_accumulator_can_overflow, nt_logits_can_reach_limit;

/* overflows.c: other arithmetic that is known */
nt_test nt_terms_can_reach_limit, nt_multiplication_can_reach_limit, nt_total_can_reach_limit;
nt_test nt_power_can_reach_limit, nt_exponential_can_reach_limit, nt_squares_can_reach_limit;
nt_test nt_divisor_is_tiny;

/* domains.c: ops that are not defined for all inputs */
nt_test nt_eps_rounds_to_zero, nt_zeros_underflowed, nt_met_a_pole, nt_divided_zero_by_zero;
nt_test nt_argument_is_negative, nt_base_is_negative, nt_argument_is_out_of_domain;
nt_test nt_every_target_is_ignored, nt_reduced_nothing, nt_has_one_sample, nt_matrix_is_unfit;

/* opaque.c: any op, judged by its ranges alone */
nt_test nt_scalar_does_not_fit, nt_wider_input_does_not_fit, nt_output_is_near_limit;
nt_test nt_input_is_near_limit, nt_run_up_is_rising, nt_factors_can_reach_limit;
nt_test nt_sum_can_reach_limit, nt_square_can_reach_limit, nt_exp_can_reach_limit;
nt_test nt_input_has_zeros, nt_made_nan, nt_has_no_explanation;

#endif
