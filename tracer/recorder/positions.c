#include "tracer/recorder/positions.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/recorder/encode.h"

/* What is known of a storage that holds positions. */
typedef struct {
    double spacing;
    nt_op *narrowed_by; /* holds a reference; NULL while they have only been in wide formats */
    const nt_operand *narrowed;
} count;

/* Ops whose result is spaced as their input was, if any other input is only an offset or an index.
 */
static const char *const carriers[] = {
    "aten::_to_copy",     "aten::copy_",        "aten::clone",
    "aten::cat",          "aten::stack",        "aten::repeat",
    "aten::flip",         "aten::roll",         "aten::repeat_interleave",
    "aten::index",        "aten::index_select", "aten::gather",
    "aten::add",          "aten::add_",         "aten::sub",
    "aten::sub_",         "aten::rsub",         "aten::neg",
    "aten::abs",          "aten::where",        "aten::masked_fill",
    "aten::masked_fill_", "aten::clamp",        "aten::clamp_",
    "aten::clamp_min",    "aten::clamp_min_",   "aten::_unsafe_index",
};

static bool is_named(const nt_op *op, const char *name)
{
    return strcmp(op->site->name, name) == 0;
}

static void free_count(count *held)
{
    if (held)
        nt_op_release(held->narrowed_by);
    free(held);
}

void nt_positions_forget(nt_positions *positions, uint64_t buffer)
{
    free_count(nt_map_remove(&positions->by_buffer, buffer));
}

/* The least n for which no magnitude is above 2^n, with a bias. */
static uint64_t reach_of(const nt_scan *scan)
{
    double magnitude = nt_stats_magnitude(&scan->stats);
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return magnitude > 0 ? ((bits - 1) >> 52) + 1 : 0;
}

/* The spacing of what the op counts out by itself; 0 if it does not. */
static double spacing_counted(const nt_op *op)
{
    if (is_named(op, "aten::cumsum") && op->operands.count)
        return nt_format_is_float(op->operands.items[0].format) ? 0 : 1;
    if (!is_named(op, "aten::arange"))
        return 0;
    nt_array_each(scalar, &op->scalars) {
        if (!scalar->text && strcmp(scalar->name, "step") == 0)
            return scalar->number < 0 ? -scalar->number : scalar->number;
    }
    return 1;
}

static const count *count_read(const nt_positions *positions, const nt_operand *input)
{
    bool is_index = strcmp(input->arg, "index") == 0 || strcmp(input->arg, "indices") == 0;
    return input->before && !is_index ? nt_map_get(&positions->by_buffer, input->buffer) : NULL;
}

static bool is_carrier(const nt_op *op)
{
    for (size_t i = 0; i < NT_COUNT(carriers); i++) {
        if (is_named(op, carriers[i]))
            return true;
    }
    return false;
}

/* What the op multiplies by, if that is one number, as when positions are interpolated; else 0. */
static double factor_of(const nt_op *op)
{
    bool divides = is_named(op, "aten::div") || is_named(op, "aten::div_");
    if (!divides && !is_named(op, "aten::mul") && !is_named(op, "aten::mul_"))
        return 0;
    double factor = 0;
    nt_array_each(scalar, &op->scalars) {
        if (scalar->text) /* a rounding mode */
            return 0;
        if (strcmp(scalar->name, "other") == 0 && scalar->number != 0)
            factor = divides ? 1 / scalar->number : scalar->number;
    }
    return isfinite(factor) ? fabs(factor) : 0;
}

/* The positions that the op passes on; NULL if it reads none, or computes with them. */
static const count *count_carried(const nt_positions *positions, const nt_op *op)
{
    const count *carried = NULL;
    bool mixed = false;
    nt_array_each(input, &op->operands) {
        if (!input->before || (input->access == NT_UPDATE && is_named(op, "aten::copy_")))
            continue;
        const count *held = count_read(positions, input);
        if (held && (!carried || held->narrowed))
            carried = held;
        mixed |= !held && nt_format_is_float(input->format) && input->before->stats.elements > 1;
    }
    if (!carried || mixed)
        return NULL;
    return is_carrier(op) || (!carried->narrowed && factor_of(op) > 0) ? carried : NULL;
}

static void write_use(nt_positions *positions, nt_file *file, nt_op *op, const nt_operand *input)
{
    const count *held = count_read(positions, input);
    if (!held || !held->narrowed)
        return;
    nt_op *narrower = held->narrowed_by;
    uint64_t key = nt_hash_pair(narrower->site->id, held->narrowed->format);
    key = nt_hash(nt_hash(key, reach_of(held->narrowed->after)), reach_of(input->before));
    if (!nt_map_add(&positions->uses, key) || !nt_file_admits(file, NT_EVIDENCE))
        return;
    op->citable = true;
    nt_write_op(file, narrower, NT_ESSENTIAL);
    nt_write_op(file, op, NT_ESSENTIAL);

    nt_json *record = nt_json_record("positions");
    nt_json_put_count(record, "op", narrower->id);
    nt_json_put(record, "operand", nt_json_count(held->narrowed - narrower->operands.items));
    nt_json_put_number(record, "spacing", held->spacing);
    nt_json_put_count(record, "reader", op->id);
    nt_json_put(record, "input", nt_json_count(input - op->operands.items));
    nt_file_write(file, record);
}

/* Whether the output may round positions that were whole so far. */
static bool narrows(const count *source, const nt_operand *output)
{
    if (!nt_format_is_float(output->format) || nt_format_bytes(output->format) > 2)
        return false;
    const nt_operand *earlier = source->narrowed;
    return !earlier || reach_of(output->after) > reach_of(earlier->after) ||
           (earlier->format == NT_FP16 && output->format != NT_FP16);
}

static void enter(nt_positions *positions, count source, nt_op *op, const nt_operand *output)
{
    if (narrows(&source, output)) {
        source.narrowed_by = op;
        source.narrowed = output;
        op->citable = true;
    }
    count *held = malloc(sizeof *held);
    if (!held)
        return;
    *held = source;
    nt_op_retain(held->narrowed_by);
    if (!nt_map_put(&positions->by_buffer, output->buffer, held))
        free_count(held);
}

void nt_positions_follow(nt_positions *positions, nt_file *file, nt_op *op)
{
    if (op->site->source != NT_SOURCE_ATEN || op->failed)
        return;
    count source = {.spacing = spacing_counted(op)};
    if (source.spacing == 0 && !positions->by_buffer.count)
        return;

    const count *carried = count_carried(positions, op);
    if (carried)
        source = *carried;
    if (carried && factor_of(op) > 0)
        source.spacing *= factor_of(op);
    nt_op *kept = nt_op_retain(source.narrowed_by); /* an update in place forgets its input */
    nt_array_each(operand, &op->operands) {
        if (!carried)
            write_use(positions, file, op, operand);
        if (!(operand->access & NT_WRITE))
            continue;
        nt_positions_forget(positions, operand->buffer);
        if (source.spacing > 0 && operand->after && operand->buffer)
            enter(positions, source, op, operand);
    }
    nt_op_release(kept);
}
