/* What the driver says about an address. */
#include <string.h>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/memory.h"

#define ANSWER(type, value)                                                                        \
    *(type *)answer = (value);                                                                     \
    return CUDA_SUCCESS

static CUmemorytype memory_type(const region *found)
{
    if (found->kind == REGION_PINNED || found->kind == REGION_REGISTERED)
        return CU_MEMORYTYPE_HOST;
    return found->size ? CU_MEMORYTYPE_DEVICE : 0;
}

/* An address that CUDA does not know gets zeroes. */
static CUresult describe(void *answer, CUpointer_attribute attribute, CUdeviceptr address)
{
    static const region unknown = {.device = CU_DEVICE_INVALID};
    const region *found = memory_find(address);
    found = found ? found : &unknown;
    /* For virtual memory the range is all that was reserved, mapped or not. */
    const region *range = memory_find_reservation(address);
    range = range ? range : found;

    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        ANSWER(CUcontext, found->context);
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        ANSWER(unsigned, memory_type(found));
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        ANSWER(CUdeviceptr, found->size ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        ANSWER(CUdeviceptr, found->size && !memory_is_device(address) ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        ANSWER(unsigned long long, found->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        ANSWER(unsigned, found->kind == REGION_MANAGED);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        ANSWER(int, found->device);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        ANSWER(CUdeviceptr, range->start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        ANSWER(size_t, range->size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
        ANSWER(bool, found->size != 0);
    default:
        sim_say("pointer attribute %d is not simulated", attribute);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuPointerGetAttribute(void *answer, CUpointer_attribute attribute, CUdeviceptr address)
{
    ENTER();
    REQUIRE(answer && memory_find(address), CUDA_ERROR_INVALID_VALUE);
    return describe(answer, attribute, address);
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                CUdeviceptr address)
{
    ENTER();
    for (unsigned i = 0; i < count; i++)
        TRY(describe(answers[i], attributes[i], address));
    return CUDA_SUCCESS;
}

/* For virtual memory this is only the piece that holds the address. */
CUresult cuMemGetAddressRange(CUdeviceptr *start, size_t *size, CUdeviceptr address)
{
    ENTER_CONTEXT();
    const region *found = memory_find(address);
    REQUIRE(found, CUDA_ERROR_NOT_FOUND);
    if (start)
        *start = found->start;
    if (size)
        *size = found->size;
    return CUDA_SUCCESS;
}
