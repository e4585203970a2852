/* What the tracer measured of rounding: `tally` and `positions` records. */
#include "reports/trace/process.h"

static const char *const measure_names[] = {[NT_CHANGED] = "changed", [NT_NONZERO] = "nonzero"};

/* The operand of `op` whose index is in this field, if it has a format; else NULL. */
static nt_operand *operand_in(const nt_op *op, const cJSON *record, const char *field)
{
    uint64_t index = nt_integer_field(record, field);
    bool exists = op && index < op->operands.count;
    return exists && op->operands.items[index].format ? &op->operands.items[index] : NULL;
}

static void free_tally(void *pointer)
{
    nt_site_tally *tally = pointer;
    if (tally)
        free(tally->stretches.items);
    free(tally);
}

bool nt_take_tally(nt_process *process, const cJSON *record)
{
    nt_site_tally *tally = XCNEW(nt_site_tally);
    tally->measure = NT_CHOICE_FIELD(record, "measure", measure_names);
    for (const cJSON *item = nt_first_item(record, "stretches"); item; item = item->next) {
        nt_op *op = nt_process_op(process, nt_integer_field(item, "op"));
        nt_stretch stretch = {.op = op,
                              .output = operand_in(op, item, "operand"),
                              .steps = nt_integer_field(item, "steps"),
                              .last_step = (int64_t)nt_integer_field(item, "last_step"),
                              .count = nt_finite_field(item, "count"),
                              .due = nt_finite_field(item, "due")};
        if (stretch.output && stretch.output->after && stretch.due > 0)
            NT_APPEND(tally->stretches, stretch);
    }
    if (!tally->measure || !tally->stretches.count) {
        bool is_of_later_version = !tally->measure;
        free_tally(tally);
        return is_of_later_version;
    }
    uint64_t key = nt_integer_field(record, "site") * NT_MEASURE_COUNT + tally->measure;
    free_tally(nt_map_get(&process->rounding.tallies, key));
    nt_map_put(&process->rounding.tallies, key, tally);
    return true;
}

bool nt_take_positions(nt_process *process, const cJSON *record)
{
    nt_positions_use use = {.op = nt_process_op(process, nt_integer_field(record, "op")),
                            .reader = nt_process_op(process, nt_integer_field(record, "reader")),
                            .spacing = nt_finite_field(record, "spacing")};
    use.output = operand_in(use.op, record, "operand");
    use.input = operand_in(use.reader, record, "input");
    if (!use.output || !use.input || use.spacing <= 0)
        return false;
    NT_APPEND(process->rounding.positions, use);
    return true;
}

void nt_rounding_free(nt_rounding *rounding)
{
    nt_map_clear(&rounding->tallies, free_tally);
    free(rounding->positions.items);
}
