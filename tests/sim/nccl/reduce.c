/* Reductions, in the order of the ranks, and rounded to the type after each step. */
#include <math.h>
#include <string.h>

#include "tests/sim/blas/number.h"
#include "tests/sim/nccl/transfer.h"

typedef struct {
    size_t size;
    bool is_signed, is_float;
    cudaDataType number;
} element;

static const element elements[] = {
    [ncclInt8] = {1, .is_signed = true},
    [ncclUint8] = {1},
    [ncclInt32] = {4, .is_signed = true},
    [ncclUint32] = {4},
    [ncclInt64] = {8, .is_signed = true},
    [ncclUint64] = {8},
    [ncclFloat16] = {2, .is_float = true, CUDA_R_16F},
    [ncclFloat32] = {4, .is_float = true, CUDA_R_32F},
    [ncclFloat64] = {8, .is_float = true, CUDA_R_64F},
    [ncclBfloat16] = {2, .is_float = true, CUDA_R_16BF},
};

size_t element_size(ncclDataType_t type)
{
    return type < COUNT_OF(elements) ? elements[type].size : 0;
}

/* A long double holds every 64-bit integer. */
static long double load(const element *type, const char *bytes)
{
    if (type->is_float)
        return number_load(type->number, bytes);
    uint64_t bits = 0;
    memcpy(&bits, bytes, type->size);
    bool is_negative = type->is_signed && bits >> (8 * type->size - 1);
    return is_negative ? bits - ldexpl(1, (int)(8 * type->size)) : bits;
}

static void store(const element *type, char *bytes, long double value)
{
    if (type->is_float) {
        number_store(type->number, bytes, (double)value);
        return;
    }
    uint64_t magnitude = (uint64_t)fmodl(fabsl(value), 0x1p64L);
    uint64_t bits = value < 0 ? -magnitude : magnitude;
    memcpy(bytes, &bits, type->size);
}

static long double combine(ncclRedOp_t op, long double a, long double b)
{
    switch (op) {
    case ncclProd:
        return a * b;
    case ncclMax:
        return fmaxl(a, b);
    case ncclMin:
        return fminl(a, b);
    default:
        return a + b;
    }
}

/* NCCL averages floats by dividing first, and integers by dividing last. */
void reduce_blocks(const transfer *call, void *result, void *const *blocks)
{
    const element *type = &elements[call->type];
    int divisor = call->op == ncclAvg ? call->comm->ranks : 1;
    for (size_t offset = 0; offset < call->count * type->size; offset += type->size) {
        char *total = (char *)result + offset;
        for (int rank = 0; rank < call->comm->ranks; rank++) {
            long double value = load(type, (char *)blocks[rank] + offset);
            value /= type->is_float ? divisor : 1;
            store(type, total, rank ? combine(call->op, load(type, total), value) : value);
        }
        if (!type->is_float)
            store(type, total, load(type, total) / divisor);
    }
}
