#include "tracer/recorder/values.h"

#include <stdlib.h>
#include <string.h>

#define MAX_VALUES_PER_BUFFER 4096

const nt_contents *nt_values_in(const nt_values *values, uint64_t buffer)
{
    static const nt_contents nothing;
    const nt_contents *contents = nt_map_get(&values->buffers, buffer);
    return contents ? contents : &nothing;
}

static nt_span element_bytes(const nt_operand *operand, uint64_t begin, uint64_t end)
{
    uint64_t size = nt_format_bytes(operand->format);
    return (nt_span){operand->bytes.begin + begin * size, operand->bytes.begin + end * size};
}

nt_span nt_bad_bytes(const nt_operand *operand, const nt_scan *scan)
{
    return element_bytes(operand, scan->stats.first_bad, scan->stats.last_bad + 1);
}

static void remove_at(nt_contents *contents, size_t at)
{
    nt_value *items = contents->values.items;
    nt_op_release(items[at].op);
    memmove(&items[at], &items[at + 1], (--contents->values.count - at) * sizeof *items);
}

static void insert_at(nt_contents *contents, size_t at, nt_value value)
{
    if (!nt_array_reserve(&contents->values)) {
        contents->incomplete = true;
        return;
    }
    nt_value *items = contents->values.items;
    memmove(&items[at + 1], &items[at], (contents->values.count++ - at) * sizeof *items);
    items[at] = value;
    nt_op_retain(value.op);
}

/* Takes `bytes` out of the value at `at`, which may leave two parts, one or none. */
static void cut(nt_contents *contents, size_t at, nt_span bytes)
{
    nt_value tail = contents->values.items[at];
    tail.bytes.begin = bytes.end;
    if (tail.bytes.begin < tail.bytes.end)
        insert_at(contents, at + 1, tail);

    nt_value *head = &contents->values.items[at];
    if (head->bytes.begin < bytes.begin)
        head->bytes.end = bytes.begin;
    else
        remove_at(contents, at);
}

static bool is_dense(const nt_operand *operand)
{
    nt_view view = nt_operand_view(operand);
    return nt_view_elements(&view) >= nt_view_span(&view);
}

static bool same_elements(const nt_operand *a, const nt_operand *b)
{
    size_t shape_size = a->rank * sizeof a->sizes[0];
    return a->offset == b->offset && a->format == b->format && a->rank == b->rank &&
           memcmp(a->sizes, b->sizes, shape_size) == 0 &&
           memcmp(a->strides, b->strides, shape_size) == 0;
}

/* Non-finite values that a kernel left in place are still their old writer's. */
static bool survives(const nt_value *old, const nt_operand *operand)
{
    if (!operand->inferred)
        return false;
    const nt_scan *after = operand->after;
    bool changed_throughout = after->stats.elements >= after->change.end - after->change.begin;
    nt_kinds left = nt_stats_kinds(&after->stats) & ~operand->wrote;
    if (!changed_throughout)
        left |= after->change.kept;
    if (old->operand->after)
        return old->operand->wrote & left;
    return left && !old->operand->unscanned;
}

static void make_way(nt_contents *contents, const nt_value *fresh)
{
    bool opaque = nt_value_is_opaque(fresh);
    bool dense = !opaque && is_dense(fresh->operand);
    for (size_t at = contents->values.count; at-- > 0;) {
        const nt_value *old = &contents->values.items[at];
        if (!nt_spans_overlap(old->bytes, fresh->bytes))
            continue;
        if (opaque) {
            if (nt_value_is_opaque(old) && old->operand->offset == fresh->operand->offset)
                remove_at(contents, at);
        } else if (!dense) {
            if (same_elements(old->operand, fresh->operand))
                remove_at(contents, at);
        } else if (!survives(old, fresh->operand)) {
            cut(contents, at, fresh->bytes);
        }
    }
}

/* The oldest finite value goes first, since it explains nothing. */
static void forget_one(nt_contents *contents)
{
    size_t at = 0;
    while (at < contents->values.count && contents->values.items[at].operand->wrote)
        at++;
    remove_at(contents, at < contents->values.count ? at : 0);
    contents->incomplete = true;
}

static nt_contents *contents_to_write(nt_values *values, uint64_t buffer)
{
    nt_contents *contents = nt_map_get(&values->buffers, buffer);
    if (!contents && (contents = calloc(1, sizeof *contents)) &&
        !nt_map_put(&values->buffers, buffer, contents)) {
        free(contents);
        return NULL;
    }
    return contents;
}

void nt_values_write(nt_values *values, nt_op *op, nt_operand *operand)
{
    bool integers_perhaps = operand->inferred && operand->unscanned;
    nt_contents *contents =
        operand->buffer && !integers_perhaps ? contents_to_write(values, operand->buffer) : NULL;
    if (!contents)
        return;
    nt_value fresh = {op, operand, operand->bytes};
    if (operand->inferred && operand->after)
        fresh.bytes =
            element_bytes(operand, operand->after->change.begin, operand->after->change.end);

    /* What was scattered into a cache lies nobody knows where, and matters only if not finite. */
    if (!nt_value_is_scattered(&fresh))
        make_way(contents, &fresh);
    else if (!nt_op_is_tainted(op))
        return;
    while (contents->values.count >= MAX_VALUES_PER_BUFFER)
        forget_one(contents);
    insert_at(contents, contents->values.count, fresh);
}

void nt_values_clear_suspicion(nt_values *values, const nt_operand *operand)
{
    nt_contents *contents = nt_map_get(&values->buffers, operand->buffer);
    for (size_t at = contents ? contents->values.count : 0; at-- > 0;) {
        const nt_value *value = &contents->values.items[at];
        bool is_guess = nt_value_is_opaque(value) || nt_value_is_scattered(value);
        if (nt_span_holds(operand->bytes, value->bytes.begin) && is_guess &&
            nt_op_is_tainted(value->op)) {
            remove_at(contents, at);
            contents->incomplete = true;
        }
    }
}

void nt_values_free_buffer(nt_values *values, uint64_t buffer)
{
    nt_contents *contents = nt_map_remove(&values->buffers, buffer);
    if (!contents)
        return;
    nt_array_each(value, &contents->values)
        nt_op_release(value->op);
    free(contents->values.items);
    free(contents);
}
