/* Making and finding streams, and the way by which all work enters one. */
#include "tests/sim/driver/stream.h"

#include "tests/sim/driver/capture.h"

#define STREAM_MAGIC 0x5354524D

CUstream stream_new(CUcontext context, unsigned flags)
{
    static uint64_t last_id;
    CUstream stream = sim_alloc(sizeof *stream);
    *stream = (struct CUstream_st){
        .magic = STREAM_MAGIC,
        .id = ++last_id,
        .context = context,
        .context_id = context->id,
        .flags = flags,
    };
    return stream;
}

static CUstream stream_of_this_thread(CUcontext context)
{
    static _Thread_local CUstream *streams;
    static _Thread_local size_t count;
    for (size_t i = 0; i < count; i++) {
        if (streams[i]->context_id == context->id)
            return streams[i];
    }
    streams = sim_grow(streams, count, sizeof(CUstream));
    return streams[count++] = stream_new(context, CU_STREAM_DEFAULT);
}

static bool is_default(CUstream handle)
{
    return !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

CUresult stream_resolve(CUstream *stream, CUstream default_stream)
{
    CUstream handle = *stream ? *stream : default_stream;
    if (is_default(handle)) {
        CUcontext context = context_current();
        TRY(context_check(context));
        bool legacy = handle == CU_STREAM_LEGACY;
        *stream = legacy ? context->legacy_stream : stream_of_this_thread(context);
        return CUDA_SUCCESS;
    }
    REQUIRE(handle->magic == STREAM_MAGIC, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(handle->context_id == handle->context->id, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return handle->context->sticky_error;
}

bool stream_is_blocking(CUstream stream)
{
    return !(stream->flags & CU_STREAM_NON_BLOCKING);
}

CUresult stream_submit(CUstream stream, work *job)
{
    CUresult status = capture_check_use(stream);
    if (status != CUDA_SUCCESS) {
        work_release(job);
    } else if (stream->capture) {
        capture_add(stream, job);
    } else {
        queue_push_implicit_waits(stream);
        queue_push(stream, job);
    }
    return status;
}

CUresult stream_wait(CUstream stream)
{
    TRY(capture_forbid_on_stream(stream));
    queue_push_implicit_waits(stream);
    return queue_wait(stream->context, queue_end(stream));
}

CUresult cuStreamCreateWithPriority(CUstream *stream, unsigned flags, int priority)
{
    ENTER_CONTEXT();
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
    *stream = stream_new(context_current(), flags);
    (*stream)->priority = priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE(flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE);
    *stream = stream_new(context_current(), flags);
    return CUDA_SUCCESS;
}

/* What the stream still holds will run. */
CUresult cuStreamDestroy(CUstream stream)
{
    REQUIRE(!is_default(stream), CUDA_ERROR_INVALID_HANDLE);
    ENTER_STREAM(stream);
    stream->magic = 0;
    return CUDA_SUCCESS;
}
