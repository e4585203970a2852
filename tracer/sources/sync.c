#include "tracer/sources/sync.h"

#include <stdlib.h>

#include "tracer/base/map.h"
#include "tracer/core/lock.h"

static nt_map events; /* of nt_order */

static nt_order *order_of_event(CUevent event)
{
    nt_order *order = nt_map_get(&events, (uintptr_t)event);
    if (!order && (order = malloc(sizeof *order)) &&
        !nt_map_put(&events, (uintptr_t)event, order)) {
        free(order);
        return NULL;
    }
    return order;
}

void nt_event_recorded(const nt_call *call, CUevent event, CUstream handle)
{
    nt_stream *stream = nt_stream_find(nt_call_stream(call, handle));
    if (!stream)
        return;
    nt_lock();
    nt_stream_catch_up(stream);
    nt_order *order = order_of_event(event);
    if (order)
        *order = stream->order;
    nt_unlock();
}

void nt_stream_waits(const nt_call *call, CUstream handle, CUevent event)
{
    nt_stream *stream = nt_stream_find(nt_call_stream(call, handle));
    nt_lock();
    nt_order *order = nt_map_get(&events, (uintptr_t)event);
    if (stream && order)
        nt_order_join(&stream->order, order);
    nt_unlock();
}

void nt_stream_finished(const nt_call *call, CUstream handle)
{
    nt_stream *stream = nt_stream_find(nt_call_stream(call, handle));
    if (!stream)
        return;
    nt_lock();
    nt_stream_catch_up(stream);
    nt_order_host_waited(&stream->order);
    nt_unlock();
}

void nt_event_finished(CUevent event)
{
    nt_lock();
    nt_order *order = nt_map_get(&events, (uintptr_t)event);
    if (order)
        nt_order_host_waited(order);
    nt_unlock();
}

void nt_context_finished(CUcontext context)
{
    if (!nt_tracer_is_running() || !nt_driver_load())
        return;
    if (!context)
        NT_DRIVER_CALL(cuCtxGetCurrent, &context);
    nt_device *device = context ? nt_device_find(context) : NULL;
    if (!device)
        return;
    nt_lock();
    nt_order_host_waited(&device->all_work);
    nt_unlock();
}

void nt_event_ending(CUevent event)
{
    nt_lock();
    free(nt_map_remove(&events, (uintptr_t)event));
    nt_unlock();
}

void nt_stream_ending(CUstream handle)
{
    bool is_default = !handle || handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    nt_stream *stream = is_default ? NULL : nt_stream_find(handle);
    if (stream)
        nt_stream_forget(stream);
}
