/* The entry points that copy, set, allocate and free memory in a stream. */
#include "tests/sim/driver/pool.h"
#include "tests/sim/driver/transfer.h"

#define SIDE(pointer, where)     ((transfer_side){(CUdeviceptr)(pointer), CU_MEMORYTYPE_##where, 0, 0})
#define LINE(to_side, from_side) ((copy_box){to_side, from_side, size, 1, 1})

/* Defines a call on the default stream, and its Async form. `action` can use `stream` and `mode`.
 */
#define SYNC_AND_ASYNC(name, action, ...)                                                          \
    CUresult name(__VA_ARGS__)                                                                     \
    {                                                                                              \
        __attribute__((unused)) const copy_mode mode = COPY_SYNC;                                  \
        CUstream stream = NULL;                                                                    \
        ENTER_STREAM(stream);                                                                      \
        return action;                                                                             \
    }                                                                                              \
    CUresult name##Async(__VA_ARGS__, CUstream stream)                                             \
    {                                                                                              \
        __attribute__((unused)) const copy_mode mode = COPY_ASYNC;                                 \
        ENTER_STREAM(stream);                                                                      \
        return action;                                                                             \
    }

#define COPY(to_type, from_type)                                                                   \
    transfer_copy(LINE(SIDE(to, to_type), SIDE(from, from_type)), stream, mode)
#define FILL(pitch, width, height)                                                                 \
    transfer_fill((fill_box){to, pitch, width, height, sizeof value, value}, stream)

SYNC_AND_ASYNC(cuMemcpy, COPY(UNIFIED, UNIFIED), CUdeviceptr to, CUdeviceptr from, size_t size)
SYNC_AND_ASYNC(cuMemcpyHtoD, COPY(DEVICE, HOST), CUdeviceptr to, const void *from, size_t size)
SYNC_AND_ASYNC(cuMemcpyDtoH, COPY(HOST, DEVICE), void *to, CUdeviceptr from, size_t size)
SYNC_AND_ASYNC(cuMemcpyDtoD, COPY(DEVICE, DEVICE), CUdeviceptr to, CUdeviceptr from, size_t size)
SYNC_AND_ASYNC(cuMemcpyPeer,
               to_context &&from_context ? COPY(DEVICE, DEVICE) : CUDA_ERROR_INVALID_CONTEXT,
               CUdeviceptr to, CUcontext to_context, CUdeviceptr from, CUcontext from_context,
               size_t size)
SYNC_AND_ASYNC(cuMemcpy2D, transfer_copy_2d(copy, stream, mode), const CUDA_MEMCPY2D *copy)
SYNC_AND_ASYNC(cuMemcpy3D, transfer_copy_3d(copy, stream, mode), const CUDA_MEMCPY3D *copy)

#define MEMSETS(bits, type)                                                                        \
    SYNC_AND_ASYNC(cuMemsetD##bits, FILL(0, count, 1), CUdeviceptr to, type value, size_t count)   \
    SYNC_AND_ASYNC(cuMemsetD2D##bits, FILL(pitch, width, height), CUdeviceptr to, size_t pitch,    \
                   type value, size_t width, size_t height)

MEMSETS(8, unsigned char)
MEMSETS(16, unsigned short)
MEMSETS(32, unsigned)

CUresult cuMemcpy2DUnaligned(const CUDA_MEMCPY2D *copy)
{
    CUstream stream = NULL;
    ENTER_STREAM(stream);
    return transfer_copy_2d(copy, stream, COPY_SYNC);
}

CUresult cuMemAllocAsync(CUdeviceptr *address, size_t size, CUstream stream)
{
    ENTER_STREAM(stream);
    return pool_allocate(address, size, stream);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *address, size_t size, CUmemoryPool pool,
                                 CUstream stream)
{
    ENTER_STREAM(stream);
    REQUIRE(pool, CUDA_ERROR_INVALID_VALUE);
    return pool_allocate(address, size, stream);
}

CUresult cuMemFreeAsync(CUdeviceptr address, CUstream stream)
{
    ENTER_STREAM(stream);
    return pool_free(address, stream);
}
