/* Allocation, and questions about pointers. */
#include "tests/sim/runtime/runtime.h"

cudaError_t cudaMalloc(void **pointer, size_t size)
{
    TRY(link_bind());
    REQUIRE(pointer, cudaErrorInvalidValue);
    *pointer = NULL;
    return size ? note_status(driver.MemAlloc((CUdeviceptr *)pointer, size)) : cudaSuccess;
}

cudaError_t cudaFree(void *pointer)
{
    TRY(link_bind());
    return pointer ? note_status(driver.MemFree((CUdeviceptr)pointer)) : cudaSuccess;
}

cudaError_t cudaMalloc3D(struct cudaPitchedPtr *result, struct cudaExtent extent)
{
    *result = (struct cudaPitchedPtr){.xsize = extent.width, .ysize = extent.height};
    return cudaMallocPitch(&result->ptr, &result->pitch, extent.width,
                           extent.height * extent.depth);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *result, const void *pointer)
{
    TRY(link_start());
    unsigned type, managed;
    CUpointer_attribute attributes[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_HOST_POINTER,
    };
    void *answers[] = {&type, &managed, &result->device, &result->devicePointer,
                       &result->hostPointer};
    TRY(driver.PointerGetAttributes(COUNT_OF(answers), attributes, answers, (CUdeviceptr)pointer));
    result->type = managed ? cudaMemoryTypeManaged : (enum cudaMemoryType)type;
    return cudaSuccess;
}

FORWARD(cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height),
        MemAllocPitch((CUdeviceptr *)pointer, pitch, width, height, 4))
FORWARD(cudaMallocManaged(void **pointer, size_t size, unsigned flags),
        MemAllocManaged((CUdeviceptr *)pointer, size, flags))
FORWARD(cudaMemGetInfo(size_t *available, size_t *total), MemGetInfo(available, total))

FORWARD(cudaMallocHost(void **pointer, size_t size), MemHostAlloc(pointer, size, 0))
FORWARD(cudaHostAlloc(void **pointer, size_t size, unsigned flags),
        MemHostAlloc(pointer, size, flags))
FORWARD(cudaFreeHost(void *pointer), MemFreeHost(pointer))
FORWARD(cudaHostRegister(void *pointer, size_t size, unsigned flags),
        MemHostRegister(pointer, size, flags))
FORWARD(cudaHostUnregister(void *pointer), MemHostUnregister(pointer))
FORWARD(cudaHostGetDevicePointer(void **device, void *host, unsigned flags),
        MemHostGetDevicePointer((CUdeviceptr *)device, host, flags))

FORWARD(cudaDeviceGetDefaultMemPool(cudaMemPool_t *pool, int device),
        DeviceGetDefaultMemPool(pool, device))
FORWARD(cudaDeviceGetMemPool(cudaMemPool_t *pool, int device),
        DeviceGetDefaultMemPool(pool, device))
FORWARD(cudaMemPoolCreate(cudaMemPool_t *pool, const struct cudaMemPoolProps *properties),
        MemPoolCreate(pool, (const CUmemPoolProps *)properties))
FORWARD(cudaMemPoolDestroy(cudaMemPool_t pool), MemPoolDestroy(pool))
FORWARD(cudaMemPoolTrimTo(cudaMemPool_t pool, size_t kept), MemPoolTrimTo(pool, kept))
FORWARD(cudaMemPoolSetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr which, void *value),
        MemPoolSetAttribute(pool, (CUmemPool_attribute)which, value))
FORWARD(cudaMemPoolGetAttribute(cudaMemPool_t pool, enum cudaMemPoolAttr which, void *value),
        MemPoolGetAttribute(pool, (CUmemPool_attribute)which, value))
