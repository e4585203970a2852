#include "tracer/checker/replay.h"

#include <stdlib.h>

#include "tracer/checker/results.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/core/op_copy.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/queue.h"

bool nt_replay_prepare(nt_device *device)
{
    if (device->ring)
        return true;
    nt_check_result *ring;
    CUdeviceptr on_device;
    CUstreamCaptureMode mode = nt_driver_relax_capture();
    CUresult status = nt_device_map_results(NT_RELAY_RING_RESULTS, &ring, &on_device);
    nt_driver_restore_capture(mode);
    if (status) {
        nt_tracer_warn("cannot map memory for the results of graphs (CUDA error %d), so they are "
                       "not checked: raise `ulimit -l`",
                       status);
        nt_queue_count_drop();
        return false;
    }
    nt_lock();
    if (!device->ring) {
        device->ring_on_device = on_device;
        device->ring = ring;
    }
    nt_unlock();
    return true;
}

/* A check may read what the graph's own work never touches, and the program may since have freed.
 */
static bool is_memory_live(nt_capture *capture)
{
    nt_lock();
    bool live = true;
    if (capture->removals != nt_buffer_removals()) {
        nt_array_each(span, &capture->spans)
            live = live && nt_buffer_is_live(*span);
    }
    if (live)
        capture->removals = nt_buffer_removals();
    nt_unlock();
    return live;
}

/* Lets a busy recorder catch up, but never waits for the GPU. */
static void await_room_in_ring(const nt_device *device, uint32_t count)
{
    while (device->relayed + count - device->collected > NT_RELAY_RING_RESULTS &&
           nt_queue_await_progress())
        continue;
}

/* The graph's memory serves one run at a time, so the last run's relay must be over. */
static CUresult follow_last_run(nt_capture *capture, CUstream handle, uint32_t stream)
{
    if (!capture->relayed)
        return NT_DRIVER_CALL(cuEventCreate, &capture->relayed, CU_EVENT_DISABLE_TIMING);
    if (capture->last_stream == stream)
        return CUDA_SUCCESS;
    return NT_DRIVER_CALL(cuStreamWaitEvent, handle, capture->relayed, 0);
}

static CUresult open_gate(nt_capture *capture, CUstream handle, uint32_t stream)
{
    CUresult status = follow_last_run(capture, handle, stream);
    nt_array_each(block, &capture->blocks) {
        if (!status && !capture->is_zeroed)
            status = NT_DRIVER_CALL(cuMemsetD8Async, block->address, 0, block->bytes, handle);
    }
    if (status)
        return status;
    capture->is_zeroed = true;
    capture->last_stream = stream;
    return NT_DRIVER_CALL(cuMemsetD32Async, capture->gate.address, capture->gate.key, 1, handle);
}

static const char *make_ready(nt_capture *capture, CUstream handle, const nt_stream *stream)
{
    if (capture->why_unchecked)
        return capture->why_unchecked;
    if (!stream || stream->device != capture->origin.device)
        return "it was captured for another GPU or context";
    if (!is_memory_live(capture))
        return "memory that it was given has been freed since it was captured";
    await_room_in_ring(stream->device, capture->relay.count);
    return open_gate(capture, handle, stream->number) ? "its checks could not be enqueued" : NULL;
}

nt_replay *nt_replay_begin(nt_capture *capture, const nt_site *site, CUstream handle,
                           const nt_stream *stream, const char **why_not)
{
    *why_not = "another thread was launching it too";
    if (atomic_exchange(&capture->launching, true))
        return NULL;
    nt_replay *replay = malloc(sizeof *replay);
    *why_not = replay ? make_ready(capture, handle, stream) : "the tracer ran out of memory";
    if (*why_not) {
        free(replay);
        capture->launching = false;
        return NULL;
    }
    *replay = (nt_replay){nt_capture_retain(capture), site, handle, .stream = stream->number};
    return replay;
}

static bool relay_results(nt_replay *replay, bool launched)
{
    nt_capture *capture = replay->capture;
    nt_device *device = capture->origin.device;
    nt_check_relay relay = capture->relay;
    relay.count = replay->count = launched ? relay.count : 0;
    relay.ring = device->ring_on_device;
    relay.first_position = replay->first_position = atomic_fetch_add(&device->relayed, relay.count);

    nt_check_launch launch;
    nt_check_plan_relay(&relay, &launch);
    if (!nt_device_launch(device, &launch, replay->handle)) {
        NT_DRIVER_CALL(cuMemsetD32Async, relay.gate, 0, 1, replay->handle);
        return false;
    }
    NT_DRIVER_CALL(cuEventRecord, capture->relayed, replay->handle);
    return true;
}

void nt_replay_end(nt_replay *replay, bool launched)
{
    bool relayed = relay_results(replay, launched);
    replay->capture->launching = false;
    nt_lock();
    nt_known_scans_forget_all();
    if (relayed && launched)
        nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_REPLAY, .replay = replay});
    else
        nt_replay_free(replay);
    nt_unlock();
}

/* False if the result has yet to come. One that a later result has replaced is lost. */
static bool take_result(const nt_check_result *ring, uint64_t position, nt_scan *scan)
{
    const nt_check_result *result = &ring[position % NT_RELAY_RING_RESULTS];
    uint64_t ticket = nt_relay_ticket(position);
    if (__atomic_load_n(&result->ticket, __ATOMIC_ACQUIRE) < ticket)
        return false;
    scan->stats = result->stats;
    scan->change = result->change;
    scan->sample = result->sample;
    atomic_thread_fence(memory_order_acquire);
    scan->lost = __atomic_load_n(&result->ticket, __ATOMIC_RELAXED) != ticket;
    return true;
}

bool nt_replay_collect(nt_replay *replay, bool give_up)
{
    nt_device *device = replay->capture->origin.device;
    uint32_t count = replay->count;
    give_up |= device->dead;
    if (!replay->scans)
        replay->scans = calloc(count + 1, sizeof(nt_scan *));

    for (; replay->scans && replay->collected < count; replay->collected++) {
        nt_scan **scan = &replay->scans[replay->collected];
        if (!*scan && !(*scan = nt_scan_new()))
            continue;
        if (take_result(device->ring, replay->first_position + replay->collected, *scan))
            continue;
        if (!give_up)
            return false;
        (*scan)->lost = true;
    }
    return true;
}

/* Replaces a pattern's scan, to which the op holds a reference. */
static void fill_in(const nt_replay *replay, nt_op *op, nt_scan **scan)
{
    nt_scan *pattern = *scan;
    if (!pattern || pattern->ticket != NT_CAPTURED_TICKET || pattern->lost)
        return;
    *scan = replay->scans ? nt_scan_retain(replay->scans[pattern->slot]) : NULL;
    if (*scan) {
        (*scan)->has_sample = pattern->has_sample;
    } else {
        op->lost = true;
        nt_op_unchecked(op, "the tracer ran out of memory");
    }
    nt_scan_release(pattern);
}

nt_op *nt_replay_op(const nt_replay *replay, const nt_op *pattern)
{
    nt_op *op = nt_op_copy(pattern);
    if (!op)
        return NULL;
    op->stream = replay->stream;
    nt_array_each(operand, &op->operands) {
        fill_in(replay, op, &operand->before);
        fill_in(replay, op, &operand->after);
    }
    nt_results_collect(op, true);
    return op;
}

void nt_replay_free(nt_replay *replay)
{
    for (uint32_t slot = 0; replay->scans && slot < replay->count; slot++)
        nt_scan_release(replay->scans[slot]);
    free(replay->scans);
    replay->capture->origin.device->collected += replay->count;
    nt_capture_release(replay->capture);
    free(replay);
}
