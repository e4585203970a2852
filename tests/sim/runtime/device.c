/* Choosing and describing devices. */
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "tests/sim/runtime/runtime.h"

#define PROPERTY(field, attribute)                                                                 \
    {                                                                                              \
        offsetof(struct cudaDeviceProp, field), sizeof((struct cudaDeviceProp *)0)->field,         \
            CU_DEVICE_ATTRIBUTE_##attribute                                                        \
    }

static const struct {
    size_t offset, size;
    CUdevice_attribute attribute;
} properties[] = {
    PROPERTY(major, COMPUTE_CAPABILITY_MAJOR),
    PROPERTY(minor, COMPUTE_CAPABILITY_MINOR),
    PROPERTY(multiProcessorCount, MULTIPROCESSOR_COUNT),
    PROPERTY(warpSize, WARP_SIZE),
    PROPERTY(maxThreadsPerBlock, MAX_THREADS_PER_BLOCK),
    PROPERTY(maxThreadsPerMultiProcessor, MAX_THREADS_PER_MULTIPROCESSOR),
    PROPERTY(maxBlocksPerMultiProcessor, MAX_BLOCKS_PER_MULTIPROCESSOR),
    PROPERTY(maxThreadsDim[0], MAX_BLOCK_DIM_X),
    PROPERTY(maxThreadsDim[1], MAX_BLOCK_DIM_Y),
    PROPERTY(maxThreadsDim[2], MAX_BLOCK_DIM_Z),
    PROPERTY(maxGridSize[0], MAX_GRID_DIM_X),
    PROPERTY(maxGridSize[1], MAX_GRID_DIM_Y),
    PROPERTY(maxGridSize[2], MAX_GRID_DIM_Z),
    PROPERTY(regsPerBlock, MAX_REGISTERS_PER_BLOCK),
    PROPERTY(regsPerMultiprocessor, MAX_REGISTERS_PER_MULTIPROCESSOR),
    PROPERTY(sharedMemPerBlock, MAX_SHARED_MEMORY_PER_BLOCK),
    PROPERTY(sharedMemPerBlockOptin, MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
    PROPERTY(sharedMemPerMultiprocessor, MAX_SHARED_MEMORY_PER_MULTIPROCESSOR),
    PROPERTY(totalConstMem, TOTAL_CONSTANT_MEMORY),
    PROPERTY(l2CacheSize, L2_CACHE_SIZE),
    PROPERTY(memPitch, MAX_PITCH),
    PROPERTY(textureAlignment, TEXTURE_ALIGNMENT),
    PROPERTY(memoryBusWidth, GLOBAL_MEMORY_BUS_WIDTH),
    PROPERTY(pciBusID, PCI_BUS_ID),
    PROPERTY(asyncEngineCount, ASYNC_ENGINE_COUNT),
    PROPERTY(concurrentKernels, CONCURRENT_KERNELS),
    PROPERTY(cooperativeLaunch, COOPERATIVE_LAUNCH),
    PROPERTY(streamPrioritiesSupported, STREAM_PRIORITIES_SUPPORTED),
    PROPERTY(unifiedAddressing, UNIFIED_ADDRESSING),
    PROPERTY(canMapHostMemory, CAN_MAP_HOST_MEMORY),
    PROPERTY(managedMemory, MANAGED_MEMORY),
    PROPERTY(concurrentManagedAccess, CONCURRENT_MANAGED_ACCESS),
    PROPERTY(memoryPoolsSupported, MEMORY_POOLS_SUPPORTED),
};

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *result, int device)
{
    TRY(link_start());
    memset(result, 0, sizeof *result);
    TRY(driver.DeviceGetName(result->name, sizeof result->name, device));
    TRY(driver.DeviceGetUuid(&result->uuid, device));
    TRY(driver.DeviceTotalMem(&result->totalGlobalMem, device));
    for (size_t i = 0; i < COUNT_OF(properties); i++) {
        int value;
        TRY(driver.DeviceGetAttribute(&value, properties[i].attribute, device));
        size_t widened = value; /* little-endian, so it serves int fields too */
        memcpy((char *)result + properties[i].offset, &widened, properties[i].size);
    }
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    TRY(link_start());
    CUresult status = driver.CtxGetDevice(device);
    if (status != CUDA_ERROR_INVALID_CONTEXT)
        return note_status(status);
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    CUcontext context;
    TRY(link_primary_context(&context, device));
    return note_status(driver.CtxSetCurrent(context));
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    CUcontext context;
    TRY(link_bind());
    TRY(link_primary_context(&context, peer));
    return note_status(driver.CtxEnablePeerAccess(context, flags));
}

cudaError_t cudaRuntimeGetVersion(int *version)
{
    *version = CUDART_VERSION;
    return cudaSuccess;
}

FORWARD_AFTER(link_load, cudaDriverGetVersion(int *version), DriverGetVersion(version))
FORWARD_WITHOUT_CONTEXT(cudaGetDeviceCount(int *count), DeviceGetCount(count))
FORWARD_WITHOUT_CONTEXT(cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr which, int device),
                        DeviceGetAttribute(value, (CUdevice_attribute)which, device))
FORWARD_WITHOUT_CONTEXT(cudaDeviceCanAccessPeer(int *can, int device, int peer),
                        DeviceCanAccessPeer(can, device, peer))
FORWARD_WITHOUT_CONTEXT(cudaSetDeviceFlags(unsigned flags),
                        DevicePrimaryCtxSetFlags(link_device(), flags))
FORWARD_WITHOUT_CONTEXT(cudaDeviceReset(void), DevicePrimaryCtxReset(link_device()))
FORWARD(cudaDeviceSynchronize(void), CtxSynchronize())
FORWARD(cudaDeviceGetStreamPriorityRange(int *least, int *greatest),
        CtxGetStreamPriorityRange(least, greatest))
