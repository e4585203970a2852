/* Events: marks in a stream, with the time at which they were reached. */
#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/stream.h"

#define EVENT_MAGIC 0x45564E54

CUresult event_check(CUevent event)
{
    REQUIRE(event && event->magic == EVENT_MAGIC, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(event->context_id == event->context->id, CUDA_ERROR_CONTEXT_IS_DESTROYED);
    return event->context->sticky_error;
}

static CUresult note_time(void *payload)
{
    (*(CUevent *)payload)->reached_ns = queue_clock_ns();
    return CUDA_SUCCESS;
}

CUresult event_record(CUevent event, CUstream stream)
{
    TRY(event_check(event));
    REQUIRE(event->context == stream->context, CUDA_ERROR_INVALID_HANDLE);
    if (stream->capture)
        return capture_record_event(stream, event);
    work *job = work_new(WORK_EVENT, "cuEventRecord", note_time, sizeof(CUevent));
    *(CUevent *)job->payload = event;
    TRY(stream_submit(stream, job));
    event->recorded = queue_end(stream);
    event->capture = NULL;
    return CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER_CONTEXT();
    *event = sim_alloc(sizeof **event);
    **event = (struct CUevent_st){
        .magic = EVENT_MAGIC,
        .context = context_current(),
        .context_id = context_current()->id,
        .flags = flags,
    };
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event)
{
    ENTER();
    TRY(event_check(event));
    event->magic = 0;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER();
    TRY(event_check(event));
    TRY(capture_forbid_on_event(event));
    counts_add(COUNT_QUERIES, call_name(), 1);
    return queue_reached(event->recorded) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER();
    TRY(event_check(event));
    TRY(capture_forbid_on_event(event));
    return queue_wait(event->context, event->recorded);
}

static CUresult check_timed(CUevent event)
{
    TRY(event_check(event));
    REQUIRE(!event->capture, CUDA_ERROR_CAPTURED_EVENT);
    REQUIRE(event->recorded.stream, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(!(event->flags & CU_EVENT_DISABLE_TIMING), CUDA_ERROR_INVALID_HANDLE);
    return queue_reached(event->recorded) ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
    ENTER();
    TRY(check_timed(start));
    TRY(check_timed(end));
    *milliseconds = (float)(int64_t)(end->reached_ns - start->reached_ns) / 1e6F;
    return CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    return cuEventElapsedTime_v2(milliseconds, start, end);
}
