/* The entry points that ask about, wait for, order and capture a stream. */
#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/stream.h"

/* For the ABIs that cuda.h does not rename. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define TWIN(name) name##_ptsz
#else
#define TWIN(name) name
#endif

CUresult cuStreamGetId(CUstream stream, unsigned long long *id)
{
    ENTER_STREAM(stream);
    if (stream->capture)
        return capture_forbid_on_stream(stream);
    *id = stream->id;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context)
{
    ENTER_STREAM(stream);
    if (stream->capture)
        return capture_forbid_on_stream(stream);
    *context = stream->context;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx_v2(CUstream stream, CUcontext *context, CUgreenCtx *green_context)
{
    if (green_context)
        *green_context = NULL;
    return cuStreamGetCtx(stream, context);
}

CUresult cuStreamGetFlags(CUstream stream, unsigned *flags)
{
    ENTER_STREAM(stream);
    *flags = stream->flags;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetPriority(CUstream stream, int *priority)
{
    ENTER_STREAM(stream);
    *priority = stream->priority;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream stream)
{
    ENTER_STREAM(stream);
    TRY(capture_forbid_on_stream(stream));
    TRY(capture_forbid_unsafe());
    counts_add(COUNT_QUERIES, call_name(), 1);
    return queue_reached(queue_end(stream)) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamSynchronize(CUstream stream)
{
    ENTER_STREAM(stream);
    TRY(capture_forbid_on_stream(stream));
    TRY(capture_forbid_unsafe());
    return stream_wait(stream);
}

CUresult cuEventRecord(CUevent event, CUstream stream)
{
    ENTER_STREAM(stream);
    return event_record(event, stream);
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags)
{
    ENTER_STREAM(stream);
    REQUIRE(flags == CU_EVENT_RECORD_DEFAULT, CUDA_ERROR_NOT_SUPPORTED);
    return event_record(event, stream);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags)
{
    ENTER_STREAM(stream);
    REQUIRE(flags == CU_EVENT_WAIT_DEFAULT, CUDA_ERROR_NOT_SUPPORTED);
    TRY(event_check(event));
    TRY(capture_check_use(stream));
    if (stream->capture || event->capture)
        return capture_wait_event(stream, event);
    counts_log("wait", stream->id, "cuStreamWaitEvent");
    queue_push_wait(stream, event->recorded);
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode mode)
{
    ENTER_STREAM(stream);
    return capture_begin(stream, mode);
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph *graph)
{
    ENTER_STREAM(stream);
    return capture_end(stream, graph);
}

CUresult cuStreamIsCapturing(CUstream stream, CUstreamCaptureStatus *status)
{
    ENTER_STREAM(stream);
    return capture_describe(stream, status, NULL, NULL);
}

#undef cuStreamGetCaptureInfo
#undef cuStreamGetCaptureInfo_v2
#undef cuStreamGetCaptureInfo_v3

CUresult TWIN(cuStreamGetCaptureInfo_v3)(CUstream stream, CUstreamCaptureStatus *status,
                                         cuuint64_t *id, CUgraph *graph,
                                         const CUgraphNode **dependencies,
                                         const CUgraphEdgeData **edges, size_t *dependency_count)
{
    ENTER_STREAM(stream);
    if (dependencies)
        *dependencies = stream->last_nodes.items;
    if (edges)
        *edges = NULL;
    if (dependency_count)
        *dependency_count = stream->last_nodes.count;
    return capture_describe(stream, status, id, graph);
}

CUresult TWIN(cuStreamGetCaptureInfo_v2)(CUstream stream, CUstreamCaptureStatus *status,
                                         cuuint64_t *id, CUgraph *graph,
                                         const CUgraphNode **dependencies, size_t *dependency_count)
{
    return TWIN(cuStreamGetCaptureInfo_v3)(stream, status, id, graph, dependencies, NULL,
                                           dependency_count);
}

CUresult TWIN(cuStreamGetCaptureInfo)(CUstream stream, CUstreamCaptureStatus *status,
                                      cuuint64_t *id)
{
    return TWIN(cuStreamGetCaptureInfo_v3)(stream, status, id, NULL, NULL, NULL, NULL);
}

#undef cuStreamUpdateCaptureDependencies
#undef cuStreamUpdateCaptureDependencies_v2

CUresult TWIN(cuStreamUpdateCaptureDependencies_v2)(CUstream stream, CUgraphNode *nodes,
                                                    const CUgraphEdgeData *edges, size_t count,
                                                    unsigned flags)
{
    ENTER_STREAM(stream);
    REQUIRE(!edges, CUDA_ERROR_NOT_SUPPORTED);
    return capture_depend_on(stream, nodes, count, flags & CU_STREAM_SET_CAPTURE_DEPENDENCIES);
}

CUresult TWIN(cuStreamUpdateCaptureDependencies)(CUstream stream, CUgraphNode *nodes, size_t count,
                                                 unsigned flags)
{
    return TWIN(cuStreamUpdateCaptureDependencies_v2)(stream, nodes, NULL, count, flags);
}
