/* The calls that allocate and free at once: device, managed, pinned and registered memory. */
#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/context.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/pool.h"

#define PITCH_ALIGNMENT 512

static CUresult allocate(CUdeviceptr *address, region_kind kind, size_t size)
{
    REQUIRE(address && size, CUDA_ERROR_INVALID_VALUE);
    TRY(capture_forbid_unsafe());
    const region *allocated = memory_allocate(kind, size, context_current());
    REQUIRE(allocated, CUDA_ERROR_OUT_OF_MEMORY);
    *address = allocated->start;
    return CUDA_SUCCESS;
}

static CUresult allocate_pinned(void **pointer, size_t size)
{
    REQUIRE(pointer, CUDA_ERROR_INVALID_VALUE);
    CUdeviceptr address = 0;
    if (size)
        TRY(allocate(&address, REGION_PINNED, size));
    *pointer = (void *)address;
    return CUDA_SUCCESS;
}

static region *find_start(CUdeviceptr address, unsigned kinds)
{
    region *found = memory_find(address);
    return found && found->start == address && (kinds & 1U << found->kind) ? found : NULL;
}

/* Waits for the device first, as the real calls do. `kinds` has a bit for each kind allowed. */
static CUresult release(CUdeviceptr address, unsigned kinds)
{
    if (!address)
        return CUDA_SUCCESS;
    region *found = find_start(address, kinds);
    REQUIRE(found, CUDA_ERROR_INVALID_VALUE);
    TRY(capture_forbid_unsafe());
    TRY(queue_wait_for_context(found->context));
    found = find_start(address, kinds); /* a wait may let other threads in */
    REQUIRE(found, CUDA_ERROR_INVALID_VALUE);
    if (found->kind == REGION_POOLED)
        pool_disown(found);
    else
        memory_release(found);
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size)
{
    ENTER_CONTEXT();
    return allocate(address, REGION_DEVICE, size);
}

CUresult cuMemAllocPitch(CUdeviceptr *address, size_t *pitch, size_t width, size_t height,
                         unsigned element_size)
{
    ENTER_CONTEXT();
    REQUIRE(element_size == 4 || element_size == 8 || element_size == 16, CUDA_ERROR_INVALID_VALUE);
    *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
    return allocate(address, REGION_DEVICE, *pitch * height);
}

CUresult cuMemAllocManaged(CUdeviceptr *address, size_t size, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST, CUDA_ERROR_INVALID_VALUE);
    return allocate(address, REGION_MANAGED, size);
}

CUresult cuMemFree(CUdeviceptr address)
{
    ENTER_CONTEXT();
    return release(address, 1U << REGION_DEVICE | 1U << REGION_MANAGED | 1U << REGION_POOLED);
}

/* With unified addressing all pinned memory is portable and mapped, whatever the flags. */
CUresult cuMemHostAlloc(void **pointer, size_t size, unsigned flags)
{
    (void)flags;
    ENTER_CONTEXT();
    return allocate_pinned(pointer, size);
}

CUresult cuMemAllocHost(void **pointer, size_t size)
{
    ENTER_CONTEXT();
    return allocate_pinned(pointer, size);
}

CUresult cuMemFreeHost(void *pointer)
{
    ENTER_CONTEXT();
    return release((CUdeviceptr)pointer, 1U << REGION_PINNED);
}

CUresult cuMemHostRegister(void *pointer, size_t size, unsigned flags)
{
    (void)flags;
    ENTER_CONTEXT();
    CUdeviceptr address = (CUdeviceptr)pointer;
    REQUIRE(address && size && !memory_is_device(address), CUDA_ERROR_INVALID_VALUE);
    TRY(capture_forbid_unsafe());
    REQUIRE(memory_add(REGION_REGISTERED, address, size, context_current()),
            CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *pointer)
{
    ENTER_CONTEXT();
    REQUIRE(memory_find((CUdeviceptr)pointer), CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
    return release((CUdeviceptr)pointer, 1U << REGION_REGISTERED);
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *address, void *pointer, unsigned flags)
{
    ENTER_CONTEXT();
    const region *found = memory_find((CUdeviceptr)pointer);
    REQUIRE(flags == 0 && found && !memory_is_device(found->start), CUDA_ERROR_INVALID_VALUE);
    *address = (CUdeviceptr)pointer;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *available, size_t *total)
{
    ENTER_CONTEXT();
    *available = DEVICE_MEMORY_BYTES - memory_in_use();
    *total = DEVICE_MEMORY_BYTES;
    return CUDA_SUCCESS;
}
