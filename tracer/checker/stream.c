#include "tracer/checker/stream.h"

#include <stdlib.h>

#include "tracer/base/map.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/queue.h"

static nt_map streams;
static uint32_t last_number;
static _Atomic uint64_t forgotten;

/* Holds until any stream is forgotten. */
typedef struct {
    uint64_t key;
    nt_stream *stream;
    uint64_t forgotten;
} lookup;

static NT_THREAD_LOCAL lookup last;

bool nt_stream_is_capturing(CUstream handle)
{
    CUstreamCaptureStatus capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUresult status = NT_DRIVER_CALL(cuStreamIsCapturing, handle, &capture);
    if (status && !nt_tracer_is_running()) {
        nt_queue_count_drop();
        return true; /* it may be, and then any other question would spoil the capture */
    }
    return status == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT || capture != CU_STREAM_CAPTURE_STATUS_NONE;
}

CUcontext nt_stream_context(CUstream handle)
{
    CUcontext context = NULL;
    return NT_DRIVER_CALL(cuStreamGetCtx, handle, &context) == CUDA_SUCCESS ? context : NULL;
}

static nt_stream *add_stream(nt_device *device, CUstream handle, uint64_t key)
{
    unsigned flags = CU_STREAM_DEFAULT;
    if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        nt_driver.cuStreamGetFlags(handle, &flags);

    nt_lock();
    nt_stream *stream = nt_map_get(&streams, key);
    if (!stream && (stream = malloc(sizeof *stream))) {
        *stream = (nt_stream){.device = device,
                              .key = key,
                              .number = ++last_number,
                              .legacy = handle == CU_STREAM_LEGACY,
                              .blocking = !(flags & CU_STREAM_NON_BLOCKING)};
        if (!nt_map_put(&streams, key, stream)) {
            free(stream);
            stream = NULL;
        }
    }
    nt_unlock();
    return stream;
}

nt_stream *nt_stream_of(nt_device *device, CUstream handle)
{
    unsigned long long id;
    if (NT_DRIVER_CALL(cuStreamGetId, handle, &id))
        return NULL;
    uint64_t key = nt_hash_pair((uintptr_t)device, id);
    if (last.stream && last.key == key && last.forgotten == forgotten)
        return last.stream;
    nt_lock();
    last = (lookup){key, nt_map_get(&streams, key), forgotten};
    nt_unlock();
    return last.stream ? last.stream : add_stream(device, handle, key);
}

nt_stream *nt_stream_find(CUstream handle)
{
    if (!nt_tracer_is_running() || !nt_driver_load() || nt_stream_is_capturing(handle))
        return NULL;
    CUcontext context = nt_stream_context(handle);
    nt_device *device = context ? nt_device_find(context) : NULL;
    return device ? nt_stream_of(device, handle) : NULL;
}

void nt_stream_forget(nt_stream *stream)
{
    nt_lock();
    forgotten++;
    free(nt_map_remove(&streams, stream->key));
    nt_unlock();
}

/* The legacy stream and the blocking streams of a context wait for each other. */
void nt_stream_catch_up(nt_stream *stream)
{
    if (stream->legacy)
        nt_order_join(&stream->order, &stream->device->blocking_work);
    else if (stream->blocking)
        nt_order_join(&stream->order, &stream->device->legacy_work);
}

void nt_stream_enter(nt_stream *stream, nt_op *op)
{
    nt_device *device = stream->device;
    nt_stream_catch_up(stream);
    nt_order_enter(&stream->order, op);

    nt_order_join(&device->all_work, &stream->order);
    if (stream->blocking)
        nt_order_join(&device->blocking_work, &stream->order);
    if (stream->legacy)
        nt_order_join(&device->legacy_work, &stream->order);
}
