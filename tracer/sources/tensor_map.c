#include "tracer/sources/tensor_map.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/base/map.h"
#include "tracer/core/lock.h"

#define MAX_DESCRIPTORS 65536

/* Narrow integers are left out: they are how fp8 and other formats' bits are moved. */
static const nt_format formats[] = {
    [CU_TENSOR_MAP_DATA_TYPE_INT32] = NT_INT32,   [CU_TENSOR_MAP_DATA_TYPE_INT64] = NT_INT64,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT16] = NT_FP16,  [CU_TENSOR_MAP_DATA_TYPE_BFLOAT16] = NT_BF16,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT32] = NT_FP32,  [CU_TENSOR_MAP_DATA_TYPE_FLOAT32_FTZ] = NT_FP32,
    [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32] = NT_FP32, [CU_TENSOR_MAP_DATA_TYPE_TFLOAT32_FTZ] = NT_FP32,
    [CU_TENSOR_MAP_DATA_TYPE_FLOAT64] = NT_FP64,
};

static nt_map tensors; /* by a hash of the descriptor */

static uint64_t key_of(const void *bytes)
{
    uint64_t words[sizeof(CUtensorMap) / sizeof(uint64_t)];
    memcpy(words, bytes, sizeof words);
    uint64_t key = 0;
    for (size_t i = 0; i < NT_COUNT(words); i++)
        key = nt_hash(key, words[i]);
    return key;
}

/* Takes the tensor, which is from malloc. */
static void remember(const CUtensorMap *map, nt_mapped_tensor *tensor)
{
    uint64_t key = key_of(map);
    nt_lock();
    if (tensors.count >= MAX_DESCRIPTORS)
        nt_map_clear(&tensors, free);
    free(nt_map_remove(&tensors, key));
    if (!nt_map_put(&tensors, key, tensor))
        free(tensor);
    nt_unlock();
}

/* The driver lists dimensions from the innermost, whose stride it leaves out. */
static void take_shape(nt_mapped_tensor *tensor, const cuuint64_t *sizes, const cuuint64_t *strides)
{
    uint64_t element = nt_format_bytes(tensor->format);
    tensor->bytes = element;
    tensor->dense = true;
    for (unsigned i = 0; i < tensor->rank; i++) {
        uint64_t stride = i ? strides[i - 1] : element;
        tensor->sizes[tensor->rank - 1 - i] = (int64_t)sizes[i];
        tensor->dense &= sizes[i] == 1 || stride == tensor->bytes;
        tensor->bytes += (sizes[i] - 1) * stride;
    }
}

void nt_tensor_map_encoded(const CUtensorMap *map, CUtensorMapDataType type, unsigned rank,
                           const void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                           CUtensorMapInterleave interleave)
{
    nt_mapped_tensor *tensor = malloc(sizeof *tensor);
    if (!tensor)
        return;
    *tensor = (nt_mapped_tensor){.address = (uintptr_t)address};
    if ((size_t)type < NT_COUNT(formats))
        tensor->format = formats[type];
    if (tensor->format && !interleave && rank <= NT_TENSOR_MAP_RANK) {
        tensor->rank = rank;
        take_shape(tensor, sizes, strides);
    }
    remember(map, tensor);
}

static void readdressed(nt_call *call, bool succeeded)
{
    if (succeeded)
        remember(call->result, call->state);
    else
        free(call->state);
}

void nt_tensor_map_readdress(nt_call *call, CUtensorMap *map, const void *address)
{
    nt_mapped_tensor *tensor = map ? calloc(1, sizeof *tensor) : NULL;
    if (!tensor)
        return;
    nt_lock();
    nt_tensor_map_find(map, tensor);
    nt_unlock();
    tensor->address = (uintptr_t)address;
    call->state = tensor;
    call->result = map;
    call->finish = readdressed;
}

bool nt_tensor_map_find(const void *bytes, nt_mapped_tensor *tensor)
{
    const nt_mapped_tensor *known = tensors.count ? nt_map_get(&tensors, key_of(bytes)) : NULL;
    if (known)
        *tensor = *known;
    return known != NULL;
}
