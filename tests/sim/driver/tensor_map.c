/* TMA descriptors. They can be made and passed to kernels, though no instruction here reads one. */
#include <string.h>

#include "tests/sim/driver/call.h"

#define MAX_RANK 5

/* As a real one does, it begins with the address. The rest is not laid out as the arguments are. */
typedef struct {
    uint64_t address;
    uint32_t last_indices[MAX_RANK], strides_in_vectors[MAX_RANK], box[MAX_RANK];
    uint8_t type, rank, modes[4];
} descriptor;

static CUresult check_addresses(const CUtensorMap *map, const void *address)
{
    bool aligned = (uintptr_t)map % 64 == 0 && (uintptr_t)address % 16 == 0;
    return map && address && aligned ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *address, const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    ENTER();
    TRY(check_addresses(map, address));
    REQUIRE(rank && rank <= MAX_RANK && sizes && box && steps, CUDA_ERROR_INVALID_VALUE);
    memset(map, 0, sizeof *map);
    descriptor *made = (descriptor *)map;
    made->address = (uintptr_t)address;
    made->type = type;
    made->rank = rank;
    memcpy(made->modes, (uint8_t[]){interleave, swizzle, promotion, fill}, sizeof made->modes);
    for (unsigned i = 0; i < rank; i++) {
        REQUIRE(sizes[i] && (i == 0 || strides[i - 1] % 16 == 0), CUDA_ERROR_INVALID_VALUE);
        made->last_indices[i] = (uint32_t)(sizes[i] - 1);
        made->strides_in_vectors[i] = i ? (uint32_t)(strides[i - 1] / 16) : 0;
        made->box[i] = box[i];
    }
    return CUDA_SUCCESS;
}

CUresult cuTensorMapReplaceAddress(CUtensorMap *map, void *address)
{
    ENTER();
    TRY(check_addresses(map, address));
    ((descriptor *)map)->address = (uintptr_t)address;
    return CUDA_SUCCESS;
}
