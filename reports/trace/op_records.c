/* The records of ops, and of the regions that name their operands. */
#include "reports/trace/records.h"
#include "reports/trace/regions.h"

/* The op takes the place of the oldest in the window, which is forgotten unless it was cited. */
static void enter_window(nt_trace *trace, nt_op *op)
{
    nt_op *oldest = trace->window[trace->window_next];
    if (oldest && !oldest->kept) {
        nt_map_remove(&oldest->process->ops, oldest->id);
        nt_op_free(oldest);
    }
    trace->window[trace->window_next] = op;
    trace->window_next = (trace->window_next + 1) % NT_WINDOW;
}

static void learn_from_operand(nt_op *op, nt_operand *operand)
{
    nt_name_by_regions(op, operand);
    if (operand->role == NT_PARAMETER)
        op->process->knows_parameters = true;

    const nt_op *first = op->site->first_negative;
    if (operand->born & NT_KIND(NT_NEG_INF) && (!first || op->id < first->id)) {
        op->site->first_negative = op;
        op->kept = true;
    }
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        const nt_carry *carry = operand->carries[kind];
        bool brings = operand->born & NT_KIND(kind) || (carry && !carry->from.count);
        if (brings && !op->site->first_brought[kind])
            op->site->first_brought[kind] = op->step + 1;
        for (size_t i = 0; carry && i < carry->from.count; i++)
            nt_process_op(op->process, carry->from.items[i].op); /* keeps it */
    }
}

bool nt_take_op_record(const nt_record_reader *in, const cJSON *record)
{
    if (nt_map_get(&in->process->ops, nt_integer_field(record, "id")))
        return false;
    nt_op *op = nt_op_parse(record, in->process, in->file->line);
    if (!op)
        return false;

    op->kept = !nt_op_is_finite(op) || nt_flag_field(record, "citable");
    for (size_t i = 0; i < op->operands.count; i++)
        learn_from_operand(op, &op->operands.items[i]);
    nt_learn_habits(op);
    nt_note_extremes(op);
    nt_map_put(&in->process->ops, op->id, op);
    in->process->written.ops++;
    in->process->written.scanned += nt_op_was_scanned(op);
    in->process->written.by_coverage[op->coverage]++;
    in->trace->listener.op_read(in->trace->listener.context, op);
    if (!op->kept)
        enter_window(in->trace, op);
    return true;
}

bool nt_take_region_record(const nt_record_reader *in, const cJSON *record)
{
    uint64_t buffer = nt_integer_field(record, "buffer");
    if (!buffer)
        return false;
    nt_regions *regions = nt_map_get(&in->process->regions, buffer);
    if (!regions) {
        regions = XCNEW(nt_regions);
        nt_map_put(&in->process->regions, buffer, regions);
    }
    nt_region region = {.offset = nt_integer_field(record, "offset"),
                        .bytes = nt_integer_field(record, "bytes"),
                        .name = nt_copy_field(record, "name"),
                        .role = NT_CHOICE_FIELD(record, "role", nt_role_names)};
    size_t kept = 0;
    for (size_t i = 0; i < regions->count; i++) {
        nt_region old = regions->items[i];
        if (old.offset < region.offset + region.bytes && region.offset < old.offset + old.bytes)
            free(old.name);
        else
            regions->items[kept++] = old;
    }
    regions->count = kept;
    NT_APPEND(*regions, region);
    return true;
}
