/* What the simulated devices say of themselves. */
#include <limits.h>
#include <string.h>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/memory.h"

static int device_count;

/* Capability 12.0 is that of the only PTX in PyTorch, whose host code picks kernels by it.
 * Two multiprocessors keep grids small. An attribute that is not listed is 0. */
#define HAS(name) [CU_DEVICE_ATTRIBUTE_##name]
static const int attributes[CU_DEVICE_ATTRIBUTE_MAX] = {
    HAS(COMPUTE_CAPABILITY_MAJOR) = 12,
    HAS(COMPUTE_CAPABILITY_MINOR) = 0,
    HAS(MULTIPROCESSOR_COUNT) = 2,
    HAS(WARP_SIZE) = 32,
    HAS(MAX_THREADS_PER_BLOCK) = 1024,
    HAS(MAX_THREADS_PER_MULTIPROCESSOR) = 1536,
    HAS(MAX_BLOCKS_PER_MULTIPROCESSOR) = 24,
    HAS(MAX_BLOCK_DIM_X) = 1024,
    HAS(MAX_BLOCK_DIM_Y) = 1024,
    HAS(MAX_BLOCK_DIM_Z) = 64,
    HAS(MAX_GRID_DIM_X) = INT_MAX,
    HAS(MAX_GRID_DIM_Y) = 65535,
    HAS(MAX_GRID_DIM_Z) = 65535,
    HAS(MAX_REGISTERS_PER_BLOCK) = 65536,
    HAS(MAX_REGISTERS_PER_MULTIPROCESSOR) = 65536,
    HAS(MAX_SHARED_MEMORY_PER_BLOCK) = 49152,
    HAS(MAX_SHARED_MEMORY_PER_BLOCK_OPTIN) = 101376,
    HAS(MAX_SHARED_MEMORY_PER_MULTIPROCESSOR) = 102400,
    HAS(TOTAL_CONSTANT_MEMORY) = 65536,
    HAS(L2_CACHE_SIZE) = 1 << 20,
    HAS(MAX_PITCH) = INT_MAX,
    HAS(TEXTURE_ALIGNMENT) = 512,
    HAS(CLOCK_RATE) = 1000000,
    HAS(MEMORY_CLOCK_RATE) = 1000000,
    HAS(GLOBAL_MEMORY_BUS_WIDTH) = 64,
    HAS(ASYNC_ENGINE_COUNT) = 2,
    HAS(CONCURRENT_KERNELS) = 1,
    HAS(COOPERATIVE_LAUNCH) = 1,
    HAS(STREAM_PRIORITIES_SUPPORTED) = 1,
    HAS(UNIFIED_ADDRESSING) = 1,
    HAS(CAN_MAP_HOST_MEMORY) = 1,
    HAS(HOST_REGISTER_SUPPORTED) = 1,
    HAS(CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM) = 1,
    HAS(MANAGED_MEMORY) = 1,
    HAS(CONCURRENT_MANAGED_ACCESS) = 1,
    HAS(MEMORY_POOLS_SUPPORTED) = 1,
    HAS(VIRTUAL_MEMORY_MANAGEMENT_SUPPORTED) = 1,
};

void devices_start(void)
{
    device_count = (int)setting("SIM_DEVICES", 1, 1, MAX_DEVICES);
}

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < device_count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

int device_attribute(CUdevice_attribute attribute)
{
    return attribute < CU_DEVICE_ATTRIBUTE_MAX ? attributes[attribute] : 0;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER();
    TRY(device_check(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    REQUIRE(attribute > 0, CUDA_ERROR_INVALID_VALUE);
    *value = attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? device + 1 : device_attribute(attribute);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    REQUIRE(name && size > 0, CUDA_ERROR_INVALID_VALUE);
    snprintf(name, size, "Simulated GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    snprintf(uuid->bytes, sizeof uuid->bytes, "simulated-gpu-%c", '0' + device);
    return CUDA_SUCCESS;
}

#undef cuDeviceGetUuid
CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device)
{
    return cuDeviceGetUuid_v2(uuid, device);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    *bytes = DEVICE_MEMORY_BYTES;
    return CUDA_SUCCESS;
}

CUresult cuDeviceCanAccessPeer(int *can, CUdevice device, CUdevice peer)
{
    ENTER();
    TRY(device_check(device));
    TRY(device_check(peer));
    *can = device != peer;
    return CUDA_SUCCESS;
}
