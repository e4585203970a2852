#include "tracer/core/op.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/base/cache.h"

#define MAX_INNER_CALLS 6
#define USUAL_SCALARS   5
#define OPERANDS_AHEAD  3

nt_op *nt_op_new(const nt_site *site)
{
    nt_op *op = site ? nt_pool_zeroed(sizeof *op) : NULL;
    if (op) {
        atomic_init(&op->references, 1);
        op->site = site;
    }
    return op;
}

nt_scan *nt_scan_new(void)
{
    nt_scan *scan = nt_pool_allocate(sizeof *scan);
    if (scan) {
        memset(scan, 0, offsetof(nt_scan, sample));
        atomic_init(&scan->references, 1);
    }
    return scan;
}

nt_op *nt_op_retain(nt_op *op)
{
    if (op)
        op->references++;
    return op;
}

nt_scan *nt_scan_retain(nt_scan *scan)
{
    if (scan)
        scan->references++;
    return scan;
}

void nt_scan_release(nt_scan *scan)
{
    if (scan && --scan->references == 0)
        nt_pool_free(scan);
}

static void release_operand(nt_operand *operand)
{
    nt_scan_release(operand->before);
    nt_scan_release(operand->after);
    for (int kind = 0; operand->carries && kind < NT_KIND_COUNT; kind++) {
        for (unsigned i = 0; i < operand->carries[kind].birth_count; i++)
            nt_op_release(operand->carries[kind].births[i]);
    }
    free(operand->carries);
}

void nt_op_release(nt_op *op)
{
    if (!op || --op->references)
        return;
    nt_array_each(operand, &op->operands)
        release_operand(operand);
    nt_pool_free(op->operands.items);
    nt_pool_free(op->scalars.items);
    nt_pool_free(op->inner.items);
    nt_pool_free(op);
}

void nt_op_expect(nt_op *op, size_t operands)
{
    if (operands)
        nt_array_start_pooled(&op->operands, operands);
}

nt_operand *nt_op_append(nt_op *op)
{
    nt_array_start_pooled(&op->operands, NT_FIRST_CAPACITY);
    if (!nt_array_reserve(&op->operands)) {
        nt_op_unchecked(op, "the tracer ran out of memory");
        return NULL;
    }
    nt_operand *added = &op->operands.items[op->operands.count++];
    if (op->operands.count + OPERANDS_AHEAD <= op->operands.capacity)
        nt_prefetch_for_writing(added + OPERANDS_AHEAD, sizeof *added);
    return added;
}

void nt_op_add(nt_op *op, const nt_operand *operand)
{
    for (unsigned i = 0; i < operand->rank; i++) {
        if (operand->sizes[i] <= 0)
            return;
    }
    nt_operand *added = nt_op_append(op);
    if (added)
        *added = *operand;
}

void nt_op_add_scalar(nt_op *op, nt_scalar scalar)
{
    nt_array_start_pooled(&op->scalars, USUAL_SCALARS);
    (void)nt_array_push(&op->scalars, scalar);
}

void nt_op_add_number(nt_op *op, const char *name, double number)
{
    nt_op_add_scalar(op, (nt_scalar){.name = name, .number = number});
}

void nt_op_add_text(nt_op *op, const char *name, const char *text)
{
    nt_op_add_scalar(op, (nt_scalar){.name = name, .text = text});
}

void nt_op_add_inner(nt_op *op, const char *name)
{
    nt_array_start_pooled(&op->inner, NT_FIRST_CAPACITY);
    if (op->inner.count < MAX_INNER_CALLS)
        (void)nt_array_push(&op->inner, name);
}

void nt_op_unchecked(nt_op *op, const char *why)
{
    if (!op->why_unchecked)
        op->why_unchecked = why;
}

bool nt_op_is_tainted(const nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        if (operand->carried || operand->wrote)
            return true;
    }
    return false;
}

nt_operand nt_operand_flat(const char *arg, nt_access access, uint64_t address, nt_format format,
                           uint64_t count)
{
    return (nt_operand){.arg = arg,
                        .access = access,
                        .address = address,
                        .format = format,
                        .rank = 1,
                        .sizes = {(int64_t)count},
                        .strides = {1}};
}

void nt_operand_reshape(nt_operand *operand, unsigned rank, const int64_t *sizes)
{
    int64_t stride = 1;
    operand->rank = rank;
    for (unsigned i = rank; i-- > 0;) {
        operand->sizes[i] = sizes[i];
        operand->strides[i] = stride;
        stride *= sizes[i];
    }
}

nt_view nt_operand_view(const nt_operand *operand)
{
    if (!operand->indirect)
        return nt_view_of(operand->address, operand->format, operand->rank, operand->sizes,
                          operand->strides);
    nt_view each =
        nt_view_of(0, operand->format, operand->rank - 1, operand->sizes + 1, operand->strides + 1);
    return nt_view_indirect(operand->address, operand->sizes[0], &each);
}

/* The dimension of the longest stride that is not yet in `done`, or -1. */
static int widest_dimension(const nt_operand *operand, unsigned done)
{
    int widest = -1;
    for (int i = 0; i < (int)operand->rank; i++) {
        if ((done >> i & 1) || operand->sizes[i] == 1 || operand->strides[i] == 0)
            continue;
        if (widest < 0 || llabs(operand->strides[i]) > llabs(operand->strides[widest]))
            widest = i;
    }
    return widest;
}

bool nt_operand_index(const nt_operand *operand, uint64_t element, int64_t *index)
{
    for (unsigned i = 0; i < operand->rank; i++)
        index[i] = 0;
    unsigned done = 0;
    for (int i; (i = widest_dimension(operand, done)) >= 0; done |= 1U << i) {
        uint64_t stride = llabs(operand->strides[i]);
        uint64_t last = operand->sizes[i] - 1;
        uint64_t steps = element / stride < last ? element / stride : last;
        element -= steps * stride;
        index[i] = (int64_t)(operand->strides[i] > 0 ? steps : last - steps);
    }
    return element == 0;
}
