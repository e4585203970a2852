/* Virtual memory. Physical memory is an anonymous file, so that two mappings of it are aliases. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/memory.h"

#define GRANULE (2U << 20)

typedef struct {
    int file; /* -1 once released; its mappings stay */
    size_t size;
    CUdevice device;
    bool was_mapped;
} physical_memory;

static bool is_whole_granules(size_t size)
{
    return size && size % GRANULE == 0;
}

CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *properties,
                                       CUmemAllocationGranularity_flags option)
{
    (void)option;
    ENTER();
    REQUIRE(granularity && properties, CUDA_ERROR_INVALID_VALUE);
    *granularity = GRANULE;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *address, size_t size, size_t alignment, CUdeviceptr hint,
                             unsigned long long flags)
{
    (void)hint;
    ENTER();
    REQUIRE(is_whole_granules(size) && flags == 0, CUDA_ERROR_INVALID_VALUE);
    const region *reserved = memory_reserve(size, alignment > GRANULE ? alignment : GRANULE);
    REQUIRE(reserved, CUDA_ERROR_OUT_OF_MEMORY);
    *address = reserved->start;
    return CUDA_SUCCESS;
}

CUresult cuMemAddressFree(CUdeviceptr address, size_t size)
{
    ENTER();
    region *reserved = memory_find_reservation(address);
    REQUIRE(reserved && reserved->start == address && reserved->size == size,
            CUDA_ERROR_INVALID_VALUE);
    for (size_t offset = 0; offset < size; offset += GRANULE)
        REQUIRE(!memory_find(address + offset), CUDA_ERROR_INVALID_VALUE);
    memory_release(reserved);
    return CUDA_SUCCESS;
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *properties, unsigned long long flags)
{
    ENTER();
    REQUIRE(is_whole_granules(size) && properties && flags == 0, CUDA_ERROR_INVALID_VALUE);
    TRY(device_check(properties->location.id));
    REQUIRE(size <= DEVICE_MEMORY_BYTES - memory_in_use(), CUDA_ERROR_OUT_OF_MEMORY);
    int file = memfd_create("simulated-gpu", MFD_CLOEXEC);
    REQUIRE(file >= 0, CUDA_ERROR_OUT_OF_MEMORY);
    if (ftruncate(file, (off_t)size) != 0) {
        close(file);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    physical_memory *created = sim_alloc(sizeof *created);
    *created = (physical_memory){.file = file, .size = size, .device = properties->location.id};
    *handle = (CUmemGenericAllocationHandle)created;
    return CUDA_SUCCESS;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    ENTER();
    physical_memory *physical = (physical_memory *)handle;
    REQUIRE(physical && physical->file >= 0, CUDA_ERROR_INVALID_VALUE);
    close(physical->file);
    physical->file = -1;
    return CUDA_SUCCESS;
}

CUresult cuMemMap(CUdeviceptr address, size_t size, size_t offset,
                  CUmemGenericAllocationHandle handle, unsigned long long flags)
{
    ENTER();
    physical_memory *physical = (physical_memory *)handle;
    REQUIRE(physical && physical->file >= 0 && size == physical->size, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(address % GRANULE == 0 && offset == 0 && flags == 0, CUDA_ERROR_INVALID_VALUE);
    const region *reserved = memory_find_reservation(address);
    REQUIRE(reserved && address + size <= reserved->start + reserved->size,
            CUDA_ERROR_INVALID_VALUE);
    region *piece = memory_add(REGION_MAPPED, address, size, NULL);
    REQUIRE(piece, CUDA_ERROR_INVALID_VALUE);
    piece->device = physical->device;
    piece->live = false; /* until cuMemSetAccess */

    void *bytes = memory_backing(address);
    if (mmap(bytes, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->file, 0) !=
        bytes) {
        memory_release(piece);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    if (!physical->was_mapped)
        memset(bytes, GARBAGE, size);
    physical->was_mapped = true;
    return CUDA_SUCCESS;
}

static CUresult check_whole_pieces(CUdeviceptr address, size_t size)
{
    CUdeviceptr end = address + size;
    while (address < end) {
        const region *piece = memory_find(address);
        REQUIRE(piece && piece->kind == REGION_MAPPED && piece->start == address,
                CUDA_ERROR_INVALID_VALUE);
        address += piece->size;
    }
    return size && address == end ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemSetAccess(CUdeviceptr address, size_t size, const CUmemAccessDesc *access,
                        size_t count)
{
    ENTER();
    REQUIRE(access && count, CUDA_ERROR_INVALID_VALUE);
    TRY(check_whole_pieces(address, size));
    for (CUdeviceptr end = address + size; address < end;) {
        region *piece = memory_find(address);
        for (const CUmemAccessDesc *grant = access; grant < access + count; grant++) {
            TRY(device_check(grant->location.id));
            unsigned reader = 1U << grant->location.id;
            piece->readers = grant->flags ? piece->readers | reader : piece->readers & ~reader;
        }
        piece->live = piece->readers != 0;
        address += piece->size;
    }
    return CUDA_SUCCESS;
}

/* It does not wait, so work that is still queued on this memory will fault. */
CUresult cuMemUnmap(CUdeviceptr address, size_t size)
{
    ENTER();
    TRY(check_whole_pieces(address, size));
    void *bytes = memory_backing(address);
    for (CUdeviceptr end = address + size; address < end;) {
        region *piece = memory_find(address);
        address += piece->size;
        memory_release(piece);
    }
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    return mmap(bytes, size, PROT_NONE, flags, -1, 0) == bytes ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
}
