#include "tracer/recorder/encode.h"

const char *const nt_coverage_names[] = {"exact", "inferred", "unchecked"};

const char *const nt_role_names[] = {
    [NT_ROLE_LOSS] = "loss",
    [NT_ROLE_PARAMETER] = "parameter",
    [NT_ROLE_GRADIENT] = "gradient",
    [NT_ROLE_OPTIMIZER_STATE] = "optimizer-state",
    [NT_ROLE_MODULE_BUFFER] = "module-buffer",
};

static const char *const kind_names[] = {"nan", "+inf", "-inf"};
static const char *const kind_counts[] = {"nan", "pos_inf", "neg_inf"};

static const char *const access_names[] = {
    [NT_READ] = "read",
    [NT_WRITE] = "write",
    [NT_UPDATE] = "update",
};

const char *const nt_phase_names[] = {
    [NT_PHASE_SETUP] = "setup",
    [NT_PHASE_FORWARD] = "forward",
    [NT_PHASE_BACKWARD] = "backward",
    [NT_PHASE_OPTIMIZER] = "optimizer",
};

nt_op_coverage nt_coverage_of(const nt_op *op)
{
    if (op->why_unchecked || op->unwatched)
        return NT_UNCHECKED;
    return op->site->source == NT_SOURCE_LAUNCH && !op->described ? NT_INFERRED : NT_EXACT;
}

nt_json *nt_encode_kinds(nt_kinds kinds)
{
    nt_json *list = nt_json_array();
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (kinds >> kind & 1)
            nt_json_append(list, nt_json_text(kind_names[kind]));
    }
    return list;
}

static nt_json *encode_integers(const int64_t *values, unsigned count)
{
    nt_json *list = nt_json_array();
    for (unsigned i = 0; i < count; i++)
        nt_json_append(list, nt_json_integer(values[i]));
    return list;
}

static nt_json *encode_index(const nt_operand *operand, uint64_t element)
{
    int64_t index[NT_OPERAND_RANK];
    nt_operand_index(operand, element, index);
    return encode_integers(index, operand->rank);
}

static void put_stats(nt_json *encoded, const char *key, const nt_operand *operand,
                      const nt_scan *scan)
{
    if (!scan)
        return;
    const nt_stats *stats = &scan->stats;
    nt_json *object = nt_json_object();
    nt_json_put(object, "elements", nt_json_count(stats->elements));
    for (int kind = 0; kind < NT_KIND_COUNT; kind++)
        nt_json_put_count(object, kind_counts[kind], stats->non_finite[kind]);
    nt_json_put_count(object, "zeros", stats->zeros);
    nt_json_put_count(object, "subnormals", stats->subnormals);
    nt_json_put_count(object, "at_limit", stats->at_limit);
    nt_json_put_number(object, "min", stats->min);
    nt_json_put_number(object, "max", stats->max);
    if (nt_stats_kinds(stats)) {
        nt_json_put(object, "first_bad", encode_index(operand, stats->first_bad));
        nt_json_put(object, "last_bad", encode_index(operand, stats->last_bad));
    }
    nt_json_put(encoded, key, object);
}

static nt_json *encode_carry(const nt_carry *carry)
{
    nt_json *writers = nt_json_array();
    for (unsigned i = 0; i < carry->writer_count; i++) {
        const int64_t pair[] = {(int64_t)carry->writers[i].op, carry->writers[i].operand};
        nt_json_append(writers, encode_integers(pair, NT_COUNT(pair)));
    }
    nt_json *births = nt_json_array();
    for (unsigned i = 0; i < carry->birth_count; i++)
        nt_json_append(births, nt_json_count(carry->births[i]->id));

    nt_json *encoded = nt_json_object();
    nt_json_put_unless_empty(encoded, "from", writers);
    nt_json_put_unless_empty(encoded, "births", births);
    nt_json_put_count(encoded, "hops", carry->hops);
    nt_json_put_flag(encoded, "unwritten", carry->unwritten);
    nt_json_put_flag(encoded, "suspected", carry->suspected);
    nt_json_put_flag(encoded, "doubtful", carry->doubtful);
    return encoded;
}

static void put_provenance(nt_json *encoded, const nt_operand *operand)
{
    nt_json_put_count(encoded, "writer", operand->writer);
    if (!(operand->carried | operand->stale | operand->wrote))
        return;
    nt_json *carries = nt_json_object();
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (operand->carried >> kind & 1)
            nt_json_put(carries, kind_names[kind], encode_carry(&operand->carries[kind]));
    }
    nt_json_put_unless_empty(encoded, "carries", carries);
    nt_json_put_unless_empty(encoded, "stale", nt_encode_kinds(operand->stale));
    nt_json_put_unless_empty(encoded, "wrote", nt_encode_kinds(operand->wrote));
    nt_json_put_unless_empty(encoded, "born", nt_encode_kinds(operand->born));
}

static nt_json *encode_operand(const nt_operand *operand)
{
    nt_json *encoded = nt_json_object();
    nt_json_put_text(encoded, "arg", operand->arg);
    if (operand->list_position)
        nt_json_put(encoded, "index", nt_json_count(operand->list_position - 1));
    nt_json_put_text(encoded, "name", operand->name);
    nt_json_put_text(encoded, "role", nt_role_names[operand->role]);
    nt_json_put_text(encoded, "access", access_names[operand->access]);
    nt_json_put_count(encoded, "buffer", operand->buffer);
    nt_json_put_count(encoded, "offset", operand->offset);
    nt_json_put_text(encoded, "format", nt_format_name(operand->format));
    nt_json_put_flag(encoded, "guessed", operand->guessed);
    nt_json_put(encoded, "sizes", encode_integers(operand->sizes, operand->rank));
    nt_json_put(encoded, "strides", encode_integers(operand->strides, operand->rank));
    nt_json_put_flag(encoded, "inferred", operand->inferred);
    nt_json_put_flag(encoded, "blank", operand->blank);
    nt_json_put_flag(encoded, "pending", operand->pending);
    nt_json_put_flag(encoded, "spared", operand->spared);
    put_stats(encoded, "before", operand, operand->before);
    put_stats(encoded, "after", operand, operand->after);
    put_provenance(encoded, operand);
    return encoded;
}

static nt_json *encode_scalars(const nt_op *op)
{
    nt_json *scalars = nt_json_object();
    nt_array_each(scalar, &op->scalars)
        nt_json_put(scalars, scalar->name,
                    scalar->text ? nt_json_text(scalar->text) : nt_json_number(scalar->number));
    return scalars;
}

static nt_json *encode_inner(const nt_op *op)
{
    nt_json *names = nt_json_array();
    nt_array_each(name, &op->inner)
        nt_json_append(names, nt_json_text(*name));
    return names;
}

void nt_write_op(nt_file *file, nt_op *op, nt_need need)
{
    if (op->written || !nt_file_admits(file, need))
        return;
    op->written = true;
    nt_json *operands = nt_json_array();
    nt_array_each(operand, &op->operands)
        nt_json_append(operands, encode_operand(operand));

    nt_json *record = nt_json_record("op");
    nt_json_put_count(record, "id", op->id);
    nt_json_put(record, "site", nt_file_cite(file, op->site));
    nt_json_put(record, "step", nt_json_count(op->step));
    if (op->numbered)
        nt_json_put(record, "number", nt_json_integer(op->number));
    nt_json_put_text(record, "phase", nt_phase_names[op->phase]);
    nt_json_put_count(record, "micro_batch", op->micro_batch);
    nt_json_put_count(record, "nth", op->nth);
    nt_json_put_unless_empty(record, "inner", encode_inner(op));
    nt_json_put_count(record, "stream", op->stream);
    nt_json_put_text(record, "coverage", nt_coverage_names[nt_coverage_of(op)]);
    nt_json_put_text(record, "why_unchecked", op->why_unchecked);
    nt_json_put_flag(record, "unwatched", op->unwatched);
    nt_json_put_flag(record, "raced", op->raced);
    nt_json_put_flag(record, "failed", op->failed);
    nt_json_put_flag(record, "pairwise", op->pairwise);
    nt_json_put_flag(record, "citable", op->citable);
    nt_json_put_unless_empty(record, "scalars", encode_scalars(op));
    nt_json_put(record, "operands", operands);
    nt_file_write(file, record);
}
