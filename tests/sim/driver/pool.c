/* Pooled memory is live only from where its stream reaches the allocation until it reaches the
 * free. */
#include "tests/sim/driver/pool.h"

#include <limits.h>
#include <string.h>

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/stream.h"

/* A pool holds nothing: all of them draw on the one heap. */
struct CUmemPoolHandle_st {
    cuuint64_t release_threshold;
};

static CUresult run_allocation(void *payload)
{
    region *pooled = memory_find(*(CUdeviceptr *)payload);
    if (!pooled)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    pooled->live = true;
    memset(memory_backing(pooled->start), GARBAGE, pooled->size);
    return CUDA_SUCCESS;
}

void pool_disown(region *pooled)
{
    pooled->live = false;
    if (pooled->owners == UINT_MAX)
        return;
    if (pooled->owners <= 1)
        memory_release(pooled);
    else
        pooled->owners--;
}

static CUresult run_free(void *payload)
{
    region *pooled = memory_find(*(CUdeviceptr *)payload);
    if (!pooled)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    pool_disown(pooled);
    return CUDA_SUCCESS;
}

static CUresult submit(CUstream stream, work *job, CUdeviceptr address)
{
    *(CUdeviceptr *)job->payload = address;
    return stream_submit(stream, job);
}

CUresult pool_allocate(CUdeviceptr *address, size_t size, CUstream stream)
{
    *address = 0;
    if (!size)
        return CUDA_SUCCESS;
    TRY(capture_check_use(stream));
    region *pooled = stream->capture ? NULL : memory_find_freed_on(stream, size);
    if (!pooled) {
        pooled = memory_allocate(REGION_POOLED, size, stream->context);
        REQUIRE(pooled, CUDA_ERROR_OUT_OF_MEMORY);
        pooled->live = false;
    }
    pooled->freed_on = NULL;
    /* A graph keeps its addresses for every replay. */
    pooled->owners = stream->capture ? UINT_MAX : pooled->owners + 1;
    *address = pooled->start;
    work *job = work_new(WORK_ALLOC, "cuMemAllocAsync", run_allocation, sizeof *address);
    return submit(stream, job, *address);
}

CUresult pool_free(CUdeviceptr address, CUstream stream)
{
    if (!address)
        return CUDA_SUCCESS;
    region *found = memory_find(address);
    REQUIRE(found && found->start == address && !found->freed_on, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(found->kind == REGION_POOLED || found->kind == REGION_DEVICE, CUDA_ERROR_INVALID_VALUE);
    bool of_a_graph = found->owners == UINT_MAX;
    REQUIRE(of_a_graph || !stream->capture, CUDA_ERROR_INVALID_VALUE);
    TRY(submit(stream, work_new(WORK_FREE, "cuMemFreeAsync", run_free, sizeof address), address));
    if (found->kind == REGION_POOLED && !of_a_graph)
        found->freed_on = stream;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *pool, CUdevice device)
{
    static struct CUmemPoolHandle_st default_pools[MAX_DEVICES];
    ENTER();
    TRY(device_check(device));
    *pool = &default_pools[device];
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetMemPool(CUmemoryPool *pool, CUdevice device)
{
    return cuDeviceGetDefaultMemPool(pool, device);
}

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *properties)
{
    ENTER();
    TRY(device_check(properties->location.id));
    *pool = sim_alloc(sizeof **pool);
    return CUDA_SUCCESS;
}

CUresult cuMemPoolDestroy(CUmemoryPool pool)
{
    ENTER();
    return pool ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/* Freed memory is never held back, so there is nothing to trim. */
CUresult cuMemPoolTrimTo(CUmemoryPool pool, size_t bytes_to_keep)
{
    (void)bytes_to_keep;
    ENTER();
    return pool ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemPoolSetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    REQUIRE(pool && value, CUDA_ERROR_INVALID_VALUE);
    if (attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD)
        pool->release_threshold = *(cuuint64_t *)value;
    return CUDA_SUCCESS;
}

CUresult cuMemPoolGetAttribute(CUmemoryPool pool, CUmemPool_attribute attribute, void *value)
{
    ENTER();
    REQUIRE(pool && value, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(attribute == CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, CUDA_ERROR_NOT_SUPPORTED);
    *(cuuint64_t *)value = pool->release_threshold;
    return CUDA_SUCCESS;
}
