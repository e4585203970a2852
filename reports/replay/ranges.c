/* What an op's ranges say about how near it came to its format's limit. */
#include "reports/replay/ranges.h"

#include <math.h>

#include "reports/base/words.h"

static void add_point(nt_run_up *run_up, nt_point point)
{
    if (run_up->count == NT_RUN_UP_POINTS)
        memmove(run_up->points, run_up->points + 1, --run_up->count * sizeof(nt_point));
    run_up->points[run_up->count++] = point;
}

/* A history lacks the step that is under way, and may have lost it to thinning. */
nt_run_up nt_run_up_to(const nt_op *op, const nt_operand *output)
{
    nt_run_up run_up = {0};
    const nt_history *history = nt_site_history(op->site, output->arg);
    int64_t step = nt_op_moment(op).step;
    bool was_bad = false;
    const nt_point *point;
    for (uint64_t key = 0; history && (point = nt_map_next(&history->points, &key));) {
        bool is_bad = point->kinds & output->born;
        if (point->step < step && !(is_bad && was_bad))
            add_point(&run_up, *point);
        was_bad = is_bad;
    }
    if (run_up.count && output->after)
        add_point(&run_up, (nt_point){step, nt_scan_magnitude(output->after), output->wrote});
    return run_up;
}

bool nt_is_near_limit(double magnitude, nt_format format)
{
    return nt_format_is_float(format) && magnitude >= pow(nt_format_max(format), 0.75);
}

/* A scan that strayed into other data finds NaN and values at the very top of the format. */
static bool strayed(const nt_operand *operand)
{
    nt_kinds suspect = operand->guessed ? nt_scan_kinds(operand->before) : operand->stale;
    return suspect & NT_KIND(NT_NAN) &&
           nt_scan_magnitude(operand->before) >= nt_format_max(operand->format) / 2;
}

/* A kernel's output looks like an update. If nothing wrote it before, it held garbage. */
bool nt_is_input(const nt_operand *operand)
{
    if (!operand->before || operand->access == NT_WRITE || strayed(operand))
        return false;
    return operand->access == NT_READ || operand->writer;
}

const nt_operand *nt_largest_input(const nt_op *op, const nt_operand *except)
{
    const nt_operand *largest = NULL;
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (input == except || !nt_is_input(input) || !nt_format_is_float(input->format))
            continue;
        if (!largest || nt_scan_magnitude(input->before) > nt_scan_magnitude(largest->before))
            largest = input;
    }
    return largest;
}

static void offer_factor(nt_factors *factors, double magnitude, const char *name)
{
    int place = magnitude > factors->magnitudes[0] ? 0 : 1;
    if (magnitude <= factors->magnitudes[1])
        return;
    if (place == 0) {
        factors->magnitudes[1] = factors->magnitudes[0];
        factors->names[1] = factors->names[0];
    }
    factors->magnitudes[place] = magnitude;
    factors->names[place] = name;
}

nt_factors nt_largest_factors(const nt_op *op)
{
    nt_factors factors = {0};
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (nt_is_input(input) && nt_format_is_float(input->format))
            offer_factor(&factors, nt_scan_magnitude(input->before), nt_operand_label(input));
    }
    for (size_t i = 0; i < op->scalars.count; i++) {
        const nt_scalar *scalar = &op->scalars.items[i];
        if (!scalar->text && isfinite(scalar->value))
            offer_factor(&factors, fabs(scalar->value), scalar->name);
    }
    return factors;
}

const nt_scalar *nt_scalar_of_kind(const nt_op *op, nt_kind kind)
{
    for (size_t i = 0; i < op->scalars.count; i++) {
        const nt_scalar *scalar = &op->scalars.items[i];
        if (!isfinite(scalar->value) && nt_kind_of(scalar->value) == kind)
            return scalar;
    }
    return NULL;
}

const nt_scalar *nt_scalar_beyond(const nt_op *op, nt_format format, nt_kind kind)
{
    for (size_t i = 0; nt_format_is_float(format) && i < op->scalars.count; i++) {
        const nt_scalar *scalar = &op->scalars.items[i];
        if (isfinite(scalar->value) && fabs(scalar->value) > nt_format_max(format) &&
            nt_kind_of(scalar->value) == kind)
            return scalar;
    }
    return NULL;
}
