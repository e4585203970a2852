#include "tracer/core/op_copy.h"

#include <stdlib.h>
#include <string.h>

static void *duplicate(const void *items, size_t bytes)
{
    void *copy = bytes ? malloc(bytes) : NULL;
    return copy ? memcpy(copy, items, bytes) : NULL;
}

/* Gives an array items of its own. False, and leaves it empty, if memory ran out. */
#define unshare(array)                                                                             \
    ((array)->capacity = (array)->count,                                                           \
     (array)->items = duplicate((array)->items, (array)->count * sizeof *(array)->items),          \
     (array)->count = (array)->items ? (array)->count : 0, (array)->count == (array)->capacity)

nt_op *nt_op_copy(const nt_op *op)
{
    nt_op *copy = duplicate(op, sizeof *op);
    if (!copy)
        return NULL;
    atomic_init(&copy->references, 1);
    bool whole = unshare(&copy->operands);
    whole &= unshare(&copy->scalars);
    whole &= unshare(&copy->inner);
    nt_array_each(operand, &copy->operands) {
        nt_scan_retain(operand->before);
        nt_scan_retain(operand->after);
    }
    if (whole)
        return copy;
    nt_op_release(copy);
    return NULL;
}
