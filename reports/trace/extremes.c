/* What the ops that were written say of their sites: new highs, and the least constant. */
#include <math.h>

#include "kernels/masks.h"
#include "reports/trace/process.h"

typedef struct {
    size_t last_high; /* from 1; or 0 */
    double least_constant;
} extremes;

static extremes *extremes_of(const nt_op *op)
{
    nt_map *by_site = &op->process->ranges.extremes;
    extremes *known = nt_map_get(by_site, (uintptr_t)op->site);
    if (!known) {
        known = XCNEW(extremes);
        nt_map_put(by_site, (uintptr_t)op->site, known);
    }
    return known;
}

static void note_high(const nt_op *op, const nt_operand *output, extremes *known)
{
    nt_range_log *log = &op->process->ranges;
    nt_high high = {.site = op->site,
                    .format = output->format,
                    .phase = op->phase,
                    .elements = output->after->stats.elements,
                    .step = op->step,
                    .magnitude = nt_scan_magnitude(output->after),
                    .previous = known->last_high};
    double highest = high.previous ? log->highs.items[high.previous - 1].magnitude : 0;
    if (high.magnitude < 1 || nt_stats_may_hold_mask(&output->after->stats) ||
        ilogb(high.magnitude) <= ilogb(highest))
        return;
    NT_APPEND(log->highs, high);
    known->last_high = log->highs.count;
}

static void note_constants(const nt_op *op, extremes *known)
{
    for (size_t i = 0; i < op->scalars.count; i++) {
        const nt_scalar *scalar = &op->scalars.items[i];
        bool is_least = known->least_constant == 0 || scalar->value < known->least_constant;
        if (!scalar->text && scalar->value > 0 && is_least && strcmp(scalar->name, "alpha") != 0)
            known->least_constant = scalar->value;
    }
}

void nt_note_extremes(const nt_op *op)
{
    if (op->phase == NT_SETUP)
        return;
    extremes *known = extremes_of(op);
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *output = &op->operands.items[i];
        if (output->after && nt_format_is_float(output->format) && !output->guessed &&
            !output->born)
            note_high(op, output, known);
    }
    if (nt_op_is(op, NT_OPS(SUM) | NT_OPS(CLAMP)))
        note_constants(op, known);
}

double nt_least_constant(const nt_range_log *log, const nt_site *site)
{
    const extremes *known = nt_map_get(&log->extremes, (uintptr_t)site);
    return known ? known->least_constant : 0;
}
