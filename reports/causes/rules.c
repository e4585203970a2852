/* The table of rules. The first that applies wins. */
#include "reports/causes/rules.h"

/* A rule is for some kinds of ATen op, or for these. */
#define CUBLAS (UINT64_C(1) << NT_OP_KIND_COUNT)
#define KERNEL (CUBLAS << 1)
#define ATEN   (CUBLAS - 1)
#define ANY_OP (ATEN | CUBLAS | KERNEL)

#define SUMS      (NT_OPS(SUM) | NT_OPS(DIFFERENCE))
#define DIVISIONS (NT_OPS(DIVIDE) | NT_OPS(POWER))
#define SOFTMAXES (NT_OPS(SOFTMAX) | NT_OPS(ATTENTION))
#define SQUARES   (NT_OPS(NORM) | NT_OPS(NORMALIZE) | NT_OPS(LOSS) | NT_OPS(OPTIMIZER))
#define MOVES                                                                                      \
    (NT_OPS(COPY) | NT_OPS(FILL) | NT_OPS(GATHER) | NT_OPS(SCATTER) | NT_OPS(SELECT) |             \
     NT_OPS(CLAMP) | NT_OPS(RANGE))
#define UNKNOWN_ARITHMETIC (KERNEL | NT_OPS(OPAQUE))

#define OVERFLOWED    "overflowed {format}"
#define SCALE_DOWN    "scale or normalise its inputs{or wider}"
#define LARGER_EPS    "use an eps of {least eps} or more{or keep fp32}"
#define MIND_THE_MASK "leave the masked elements out, or mask with a large finite number"
#define UNMASK_A_ROW                                                                               \
    "leave one element of each row unmasked, write zeros for a row that has none, or mask with a " \
    "large finite number"

static const nt_rule rules[] = {
    /* It raised. */
    {ANY_OP, NT_DTYPE_MISMATCH, nt_mixed_a_weight_with_another_dtype, "raised on mixed dtypes",
     "cast the input to the weight's dtype with .to(), or run this module under autocast"},
    {ANY_OP, NT_DTYPE_MISMATCH, nt_mixed_two_dtypes, "raised on mixed dtypes",
     "cast one to the other's dtype at this line, with .to(), or make both in the same dtype"},
    {ANY_OP, NT_DTYPE_MISMATCH, nt_refused_a_dtype, "refused a dtype",
     "cast the input to the dtype that the exception asks for, with .to(), at this line"},
    {ANY_OP, NT_UNKNOWN_CAUSE, nt_raised, "raised",
     "go by the exception's message, and the shapes and ranges above"},

    /* No checked op computed the value. */
    {ANY_OP, NT_UNKNOWN_CAUSE, nt_was_only_watched, "passed on {kinds} of unseen origin",
     "find the origin with `nantrace bisect --from TRACE -- COMMAND`"},
    {ATEN, NT_BAD_INPUT, nt_came_from_checkpoint, "took {kinds} from a checkpoint's {destination}",
     "load an earlier checkpoint; `nantrace scan FILE...` tells which are finite"},
    {ATEN, NT_BAD_INPUT, nt_came_from_batch, "took {kinds} from the input data",
     "mend or drop that sample, or replace such values as they are loaded, with nan_to_num()"},
    {ANY_OP, NT_BAD_INPUT, nt_came_from_host, "brought in {kinds} from the host",
     "clean the data, or find what made it on the host, before this copy"},
    {ATEN, NT_UNINITIALIZED, nt_was_never_written, "read memory that was never written",
     "initialise {operand}: empty() only allocates, and leaves whatever the memory held"},
    {ANY_OP, NT_UNINITIALIZED, nt_was_never_written, "read memory that was never written",
     "initialise {operand} after allocating it, and check the sizes given to this op"},
    {ANY_OP, NT_UNINITIALIZED, nt_was_filled_with_nan, "filled {operand} with NaN",
     "write all of {operand} before it is read, or fill it with zeros"},
    {ANY_OP, NT_INVALID, nt_is_a_meant_inf, "let {kinds} into a value that must be finite",
     MIND_THE_MASK "; add an epsilon before a log"},
    {ANY_OP, NT_UNKNOWN_CAUSE, nt_has_no_writer, "read {kinds} of unknown origin",
     "look for a write from the host, another process or a graph, or past the end of a tensor"},
    {KERNEL, NT_INVALID, nt_made_nan_of_a_mask, "made NaN of a mask", UNMASK_A_ROW},
    {ATEN, NT_UNKNOWN_CAUSE, nt_was_not_checked, "may have made {kinds}",
     "check its inputs and outputs yourself, with nantrace.check() on dense copies"},
    {ANY_OP, NT_UNKNOWN_CAUSE, nt_was_not_checked, "may have made {kinds}",
     "declare its tensors with nantrace.h, so that it is checked"},
    {ANY_OP, NT_BAD_INPUT, nt_was_given_non_finite, "was given a scalar that is not finite",
     "check the code that computes it"},

    {ATEN, NT_UNKNOWN_CAUSE, nt_read_an_unchecked_input, "made or passed on {kinds}",
     "give that input to nantrace.check() just before this op, to see whether it is finite"},

    /* Masks. */
    {SOFTMAXES, NT_INVALID, nt_masked_a_whole_row, "made NaN of a row that is all masked",
     UNMASK_A_ROW},
    {NT_OPS(MULTIPLY) | NT_OPS(PRODUCT), NT_INVALID, nt_multiplied_a_mask_by_zero,
     "multiplied Inf by 0", "select with where() or masked_fill() before multiplying"},
    {SUMS, NT_INVALID, nt_subtracted_two_masks, "took Inf from Inf", MIND_THE_MASK},
    {SUMS, NT_OVERFLOW, nt_added_two_masks, "overflowed {format} with a mask",
     "join the masks as booleans and fill once, with masked_fill(), rather than add them"},
    {MOVES | SUMS | NT_OPS(MULTIPLY), NT_CAST_OVERFLOW, nt_mask_does_not_fit,
     "overflowed {format} with a mask's constant",
     "mask with a number that {format} can hold, such as torch.finfo(dtype).min / 2"},

    /* Zeros, and other arguments for which the op is not defined. */
    {DIVISIONS, NT_UNDERFLOW, nt_eps_rounds_to_zero, "divided by zero ({lost eps})", LARGER_EPS},
    {NT_OPS(LOG), NT_UNDERFLOW, nt_eps_rounds_to_zero, "took the log of zero ({lost eps})",
     LARGER_EPS},
    {DIVISIONS, NT_UNDERFLOW, nt_zeros_underflowed, "divided by values that underflowed",
     "{guard}{or keep fp32}"},
    {NT_OPS(LOG), NT_UNDERFLOW, nt_zeros_underflowed, "took the log of values that underflowed",
     "stay in log space, with log_softmax(), logsigmoid() or logsumexp(), or clamp the argument"},
    {NT_OPS(ROOT) | NT_OPS(LOG) | NT_OPS(DIVIDE), NT_INVALID, nt_argument_is_negative,
     "was given a negative number", "clamp its argument to {least eps} or more"},
    {NT_OPS(POWER), NT_INVALID, nt_base_is_negative, "raised a negative number to a fraction",
     "clamp the base to {least eps} or more, or raise its abs() and put the sign back"},
    {DIVISIONS, NT_DIVIDE_BY_ZERO, nt_met_a_pole, "divided by zero", "{guard}"},
    {NT_OPS(LOG), NT_DIVIDE_BY_ZERO, nt_met_a_pole, "took the log of zero",
     "clamp its argument to {least eps} or more, or stay in log space"},
    {NT_OPS(DIVIDE), NT_INVALID, nt_divided_zero_by_zero, "divided 0 by 0", "{guard}"},
    {NT_OPS(ARC) | NT_OPS(LOG), NT_INVALID, nt_argument_is_out_of_domain,
     "was given a number outside its domain", "clamp its argument to just inside the domain"},
    {NT_OPS(LOSS), NT_INVALID, nt_every_target_is_ignored, "averaged over no target",
     "skip such a batch, or take reduction=\"sum\" and divide by the count clamped to 1"},
    {NT_OPS(REDUCE) | NT_OPS(LOSS) | NT_OPS(NORM) | NT_OPS(SELECT) | NT_OPS(EXTREME), NT_INVALID,
     nt_reduced_nothing, "averaged an empty tensor",
     "skip the term when nothing is selected, or divide a sum by the count clamped to 1"},
    {NT_OPS(NORM) | NT_OPS(NORMALIZE), NT_INVALID, nt_has_one_sample,
     "took the variance of one value",
     "drop or merge a batch of one, or pass correction=0 to var() and std()"},

    /* Casts and overflows, where the arithmetic is known. */
    {MOVES | SUMS | NT_OPS(MULTIPLY) | KERNEL, NT_CAST_OVERFLOW, nt_scalar_does_not_fit,
     "overflowed {format} with a constant", "use a constant that {format} can hold"},
    {MOVES | UNKNOWN_ARITHMETIC, NT_CAST_OVERFLOW, nt_wider_input_does_not_fit,
     "overflowed {format} in a cast",
     "scale or clamp the values before the cast, or keep them in the wider format"},
    {NT_OPS(PRODUCT) | NT_OPS(ATTENTION), NT_OVERFLOW, nt_logits_can_reach_limit,
     "(the query-key product) " OVERFLOWED, "{scale first}normalise queries and keys{or wider}"},
    {NT_OPS(PRODUCT) | CUBLAS, NT_OVERFLOW, nt_product_can_reach_limit, OVERFLOWED,
     "scale or normalise its inputs before the product{or wider}"},
    {CUBLAS, NT_OVERFLOW, nt_accumulator_can_overflow, "overflowed its fp16 accumulator",
     "sum in fp32, with CUBLAS_COMPUTE_32F, or scale its inputs rather than the result"},
    {SUMS, NT_OVERFLOW, nt_terms_can_reach_limit, OVERFLOWED, SCALE_DOWN},
    {NT_OPS(MULTIPLY), NT_OVERFLOW, nt_multiplication_can_reach_limit, OVERFLOWED, SCALE_DOWN},
    {NT_OPS(REDUCE) | NT_OPS(SCATTER), NT_OVERFLOW, nt_total_can_reach_limit, OVERFLOWED,
     "divide before summing rather than after{or wider}"},
    {NT_OPS(POWER), NT_OVERFLOW, nt_power_can_reach_limit, OVERFLOWED,
     "scale its input down first{or wider}"},
    {NT_OPS(EXP), NT_OVERFLOW, nt_exponential_can_reach_limit, OVERFLOWED,
     "clamp its argument, or subtract the maximum first; logsumexp(), softplus() and sigmoid() "
     "cannot overflow"},
    {SQUARES, NT_OVERFLOW, nt_squares_can_reach_limit, OVERFLOWED, SCALE_DOWN},
    {DIVISIONS, NT_OVERFLOW, nt_divisor_is_tiny, OVERFLOWED, "keep the divisor larger{or wider}"},

    /* Only ranges are left to go by. */
    {ATEN | KERNEL, NT_OVERFLOW, nt_output_is_near_limit, OVERFLOWED, SCALE_DOWN},
    {ATEN | KERNEL, NT_OVERFLOW, nt_input_is_near_limit, OVERFLOWED, SCALE_DOWN},
    {ATEN | KERNEL, NT_OVERFLOW, nt_run_up_is_rising, OVERFLOWED, SCALE_DOWN},
    {UNKNOWN_ARITHMETIC | SQUARES | SOFTMAXES, NT_OVERFLOW, nt_factors_can_reach_limit, OVERFLOWED,
     SCALE_DOWN},
    {UNKNOWN_ARITHMETIC | SQUARES | CUBLAS, NT_OVERFLOW, nt_sum_can_reach_limit, OVERFLOWED,
     "divide before summing rather than after{or wider}"},
    {ANY_OP, NT_INVALID, nt_read_a_meant_inf, "made {kinds} of a mask", MIND_THE_MASK},
    {NT_OPS(SOLVE), NT_INVALID, nt_matrix_is_unfit, "made {kinds} of a finite matrix",
     "add a small multiple of the identity to the matrix"},
    {KERNEL, NT_DIVIDE_BY_ZERO, nt_input_has_zeros, "divided by zero",
     "add an epsilon that {format} can hold to the divisor, or to the argument of a log"},
    {KERNEL, NT_OVERFLOW, nt_square_can_reach_limit, OVERFLOWED, SCALE_DOWN},
    {KERNEL, NT_OVERFLOW, nt_exp_can_reach_limit, OVERFLOWED,
     "subtract the maximum before exp(), or clamp its argument"},
    {UNKNOWN_ARITHMETIC | SQUARES | SOFTMAXES | NT_OPS(LOG), NT_INVALID, nt_made_nan,
     "made NaN from finite inputs",
     "guard its divisions, roots and logs with an epsilon or a clamp"},

    {ANY_OP, NT_UNKNOWN_CAUSE, nt_has_no_explanation, "made {kinds} from finite inputs",
     "look for a race or a write out of bounds, with compute-sanitizer, and at its inner steps"},
};

const nt_rule *nt_rule_for(const nt_subject *subject, nt_phrase *evidence)
{
    const nt_site *site = subject->op->site;
    nt_op_kinds op = site->source == NT_ATEN     ? UINT64_C(1) << site->kind
                     : site->source == NT_CUBLAS ? CUBLAS
                                                 : KERNEL;
    const nt_rule *rule = rules;
    while (!(rule->ops & op && rule->test(subject, evidence)))
        rule++;
    return rule;
}

bool nt_found(nt_phrase *evidence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *evidence = nt_vsay(format, arguments);
    va_end(arguments);
    return true;
}

double nt_scalar_or(const nt_op *op, const char *name, double otherwise)
{
    const nt_scalar *scalar = nt_op_scalar(op, name);
    return scalar && !scalar->text ? scalar->value : otherwise;
}
