/* Copies, memsets and stream-ordered allocation. */
#include <stdbool.h>

#include "tests/sim/runtime/runtime.h"

#define DEVICE(pointer) ((CUdeviceptr)(pointer))

/* A synchronous call, or its Async form on a stream. */
typedef struct {
    bool async;
    cudaStream_t stream;
} timing;

#define NOW        ((timing){false, NULL})
#define ON(stream) ((timing){true, stream})
#define CALL(when, name, ...)                                                                      \
    note_status((when).async ? driver.name##Async(__VA_ARGS__, (when).stream)                      \
                             : driver.name(__VA_ARGS__))

static cudaError_t copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                        timing when)
{
    TRY(link_bind());
    switch (kind) {
    case cudaMemcpyHostToDevice:
        return CALL(when, MemcpyHtoD, DEVICE(to), from, size);
    case cudaMemcpyDeviceToHost:
        return CALL(when, MemcpyDtoH, to, DEVICE(from), size);
    case cudaMemcpyDeviceToDevice:
        return CALL(when, MemcpyDtoD, DEVICE(to), DEVICE(from), size);
    case cudaMemcpyHostToHost:
    case cudaMemcpyDefault:
        return CALL(when, Memcpy, DEVICE(to), DEVICE(from), size);
    default:
        return note_status(cudaErrorInvalidMemcpyDirection);
    }
}

static cudaError_t find_in_symbol(void **pointer, const void *symbol, size_t offset, size_t size)
{
    CUdeviceptr start;
    size_t whole;
    TRY(registry_variable(&start, &whole, symbol));
    REQUIRE(offset <= whole && size <= whole - offset, cudaErrorInvalidValue);
    *pointer = (void *)(start + offset);
    return cudaSuccess;
}

static cudaError_t copy_to_symbol(const void *symbol, const void *from, size_t size, size_t offset,
                                  enum cudaMemcpyKind kind, timing when)
{
    void *to = NULL;
    TRY(find_in_symbol(&to, symbol, offset, size));
    return copy(to, from, size, kind, when);
}

static cudaError_t copy_from_symbol(void *to, const void *symbol, size_t size, size_t offset,
                                    enum cudaMemcpyKind kind, timing when)
{
    void *from = NULL;
    TRY(find_in_symbol(&from, symbol, offset, size));
    return copy(to, from, size, kind, when);
}

static const struct {
    CUmemorytype from, to;
} sides[] = {
    [cudaMemcpyHostToHost] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
    [cudaMemcpyHostToDevice] = {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDeviceToHost] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
    [cudaMemcpyDeviceToDevice] = {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
    [cudaMemcpyDefault] = {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED},
};

/* The fields of one side of a 2D or 3D copy. Only the address that its type names is set. */
#define SIDE(side, type, pointer, pitch)                                                           \
    .side##MemoryType = (type), .side##Pitch = (pitch),                                            \
    .side##Host = (type) == CU_MEMORYTYPE_HOST ? (pointer) : NULL,                                 \
    .side##Device = (type) == CU_MEMORYTYPE_HOST ? 0 : DEVICE(pointer)

static cudaError_t copy_2d(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                           size_t width, size_t height, enum cudaMemcpyKind kind, timing when)
{
    TRY(link_bind());
    REQUIRE(kind < COUNT_OF(sides), cudaErrorInvalidMemcpyDirection);
    CUDA_MEMCPY2D box = {
        SIDE(dst, sides[kind].to, to, to_pitch),
        SIDE(src, sides[kind].from, from, from_pitch),
        .WidthInBytes = width,
        .Height = height,
    };
    return note_status(when.async ? driver.Memcpy2DAsync(&box, when.stream)
                                  : driver.Memcpy2DUnaligned(&box));
}

static cudaError_t copy_3d(const struct cudaMemcpy3DParms *asked, timing when)
{
    TRY(link_bind());
    REQUIRE(asked->kind < COUNT_OF(sides), cudaErrorInvalidMemcpyDirection);
    REQUIRE(!asked->srcArray && !asked->dstArray, cudaErrorNotSupported);
    CUDA_MEMCPY3D box = {
        SIDE(dst, sides[asked->kind].to, asked->dstPtr.ptr, asked->dstPtr.pitch),
        .dstHeight = asked->dstPtr.ysize,
        .dstXInBytes = asked->dstPos.x,
        .dstY = asked->dstPos.y,
        .dstZ = asked->dstPos.z,
        SIDE(src, sides[asked->kind].from, asked->srcPtr.ptr, asked->srcPtr.pitch),
        .srcHeight = asked->srcPtr.ysize,
        .srcXInBytes = asked->srcPos.x,
        .srcY = asked->srcPos.y,
        .srcZ = asked->srcPos.z,
        .WidthInBytes = asked->extent.width,
        .Height = asked->extent.height,
        .Depth = asked->extent.depth,
    };
    return CALL(when, Memcpy3D, &box);
}

static cudaError_t fill(void *to, int value, size_t size, timing when)
{
    TRY(link_bind());
    return CALL(when, MemsetD8, DEVICE(to), value, size);
}

static cudaError_t fill_2d(void *to, size_t pitch, int value, size_t width, size_t height,
                           timing when)
{
    TRY(link_bind());
    return CALL(when, MemsetD2D8, DEVICE(to), pitch, value, width, height);
}

#define UNPACK(...) __VA_ARGS__
#define SYNC_AND_ASYNC(name, parameters, action, ...)                                              \
    cudaError_t name(UNPACK parameters)                                                            \
    {                                                                                              \
        return action(__VA_ARGS__, NOW);                                                           \
    }                                                                                              \
    cudaError_t name##Async(UNPACK parameters, cudaStream_t stream)                                \
    {                                                                                              \
        return action(__VA_ARGS__, ON(stream));                                                    \
    }

SYNC_AND_ASYNC(cudaMemcpy, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind),
               copy, to, from, size, kind)
SYNC_AND_ASYNC(cudaMemcpyToSymbol,
               (const void *symbol, const void *from, size_t size, size_t offset,
                enum cudaMemcpyKind kind),
               copy_to_symbol, symbol, from, size, offset, kind)
SYNC_AND_ASYNC(cudaMemcpyFromSymbol,
               (void *to, const void *symbol, size_t size, size_t offset, enum cudaMemcpyKind kind),
               copy_from_symbol, to, symbol, size, offset, kind)
SYNC_AND_ASYNC(cudaMemcpy2D,
               (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                size_t height, enum cudaMemcpyKind kind),
               copy_2d, to, to_pitch, from, from_pitch, width, height, kind)
SYNC_AND_ASYNC(cudaMemcpy3D, (const struct cudaMemcpy3DParms *asked), copy_3d, asked)
SYNC_AND_ASYNC(cudaMemset, (void *to, int value, size_t size), fill, to, value, size)
SYNC_AND_ASYNC(cudaMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
               fill_2d, to, pitch, value, width, height)

/* The runtime gives copies between peers no twins. */
#ifndef CUDA_API_PER_THREAD_DEFAULT_STREAM
static cudaError_t copy_peer(void *to, int to_device, const void *from, int from_device,
                             size_t size, timing when)
{
    CUcontext to_context, from_context;
    TRY(link_bind());
    TRY(link_primary_context(&to_context, to_device));
    TRY(link_primary_context(&from_context, from_device));
    return CALL(when, MemcpyPeer, DEVICE(to), to_context, DEVICE(from), from_context, size);
}

SYNC_AND_ASYNC(cudaMemcpyPeer,
               (void *to, int to_device, const void *from, int from_device, size_t size), copy_peer,
               to, to_device, from, from_device, size)
#endif

FORWARD(cudaMallocAsync(void **pointer, size_t size, cudaStream_t stream),
        MemAllocAsync((CUdeviceptr *)pointer, size, stream))
FORWARD(cudaMallocFromPoolAsync(void **pointer, size_t size, cudaMemPool_t pool,
                                cudaStream_t stream),
        MemAllocFromPoolAsync((CUdeviceptr *)pointer, size, pool, stream))
FORWARD(cudaFreeAsync(void *pointer, cudaStream_t stream), MemFreeAsync(DEVICE(pointer), stream))
