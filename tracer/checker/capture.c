#include "tracer/checker/capture.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/checker/placement.h"
#include "tracer/checker/replay.h"
#include "tracer/core/buffers.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/queue.h"

#define GATE_OFFSET (NT_RELAY_BLOCK_RESULTS * sizeof(nt_check_result))

/* Both under the lock. */
static nt_capture *open_captures;
static nt_capture *ended_captures;

nt_capture *nt_capture_retain(nt_capture *capture)
{
    if (capture)
        capture->references++;
    return capture;
}

void nt_capture_release(nt_capture *capture)
{
    if (capture)
        capture->references--;
}

/* Freeing device memory would wait for the GPU, so it is kept for the next capture. */
static CUdeviceptr reuse_block(nt_device *device, size_t bytes)
{
    nt_array_each(spare, &device->spare_blocks) {
        if (spare->bytes != bytes)
            continue;
        CUdeviceptr address = spare->address;
        *spare = device->spare_blocks.items[--device->spare_blocks.count];
        return address;
    }
    return 0;
}

CUdeviceptr nt_capture_allocate(nt_capture *capture, size_t bytes)
{
    nt_lock();
    nt_block block = {reuse_block(capture->origin.device, bytes), bytes};
    nt_unlock();
    if (!block.address) {
        CUresult status = nt_driver_allocate(&block.address, bytes);
        if (status) {
            nt_tracer_warn("cannot get GPU memory for a graph's checks (CUDA error %d)", status);
            nt_queue_count_drop();
            return 0;
        }
    }
    nt_lock();
    bool kept = nt_array_push(&capture->blocks, block);
    nt_unlock();
    return kept ? block.address : 0;
}

/* Each replay wrote values to the storages that lived only while the graph was captured. */
static void forget_dead_storages(const nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        if (operand->in_storage && (operand->access & NT_WRITE) &&
            !nt_storage_is_live(operand->buffer))
            nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_FREE, .buffer = operand->buffer});
    }
}

static void destroy(nt_capture *capture)
{
    nt_device *device = capture->origin.device;
    nt_lock();
    nt_array_each(block, &capture->blocks)
        (void)nt_array_push(&device->spare_blocks, *block);
    nt_array_each(op, &capture->ops) {
        forget_dead_storages(*op);
        nt_op_release(*op);
    }
    nt_unlock();

    if (capture->relayed && !device->dead)
        nt_driver.cuEventDestroy_v2(capture->relayed);
    nt_array_each(lane, &capture->lanes)
        free(*lane);
    free(capture->lanes.items);
    free(capture->ops.items);
    free(capture->blocks.items);
    free(capture->spans.items);
    nt_map_clear(&capture->check_nodes, NULL);
    free(capture);
}

/* The last reference may be the recorder's, which can make no CUDA call. */
static void destroy_unused(void)
{
    nt_capture *unused = NULL;
    nt_lock();
    for (nt_capture **link = &ended_captures, *capture; (capture = *link);) {
        if (capture->references) {
            link = &capture->next;
            continue;
        }
        *link = capture->next;
        capture->next = unused;
        unused = capture;
    }
    nt_unlock();
    for (nt_capture *next; unused; unused = next) {
        next = unused->next;
        destroy(unused);
    }
}

static void add_to(nt_capture **list, nt_capture *capture)
{
    nt_lock();
    capture->next = *list;
    *list = capture;
    nt_unlock();
}

/* A key is used once, so a graph that outlives its capture never finds its gate open. */
static bool add_gate(nt_capture *capture)
{
    static atomic_uint last_key = 0x6e740000;
    CUdeviceptr block = nt_capture_allocate(capture, NT_RESULT_BLOCK_BYTES);
    capture->relay.blocks[0] = block;
    capture->relay.gate = block + GATE_OFFSET;
    capture->gate = (nt_check_gate){capture->relay.gate, ++last_key};
    return block != 0;
}

static nt_capture *prepare_in_context(CUcontext context, CUstream handle)
{
    nt_device *device = nt_device_prepare(context);
    nt_stream *stream = device ? nt_stream_of(device, handle) : NULL;
    nt_capture *capture = stream && nt_replay_prepare(device) ? calloc(1, sizeof *capture) : NULL;
    if (!capture)
        return NULL;
    atomic_init(&capture->references, 1);
    capture->origin = (nt_stream){.device = device, .number = stream->number};
    capture->origin_handle = handle;
    if (add_gate(capture) && nt_capture_lane(capture, handle))
        return capture;
    destroy(capture);
    return NULL;
}

static bool is_turned_off(void)
{
    const char *setting = getenv("NANTRACE_GRAPHS");
    return setting && strcmp(setting, "0") == 0;
}

nt_capture *nt_capture_prepare(CUstream handle)
{
    if (is_turned_off() || !nt_tracer_start() || !nt_driver_load() ||
        !nt_driver.cuStreamGetCaptureInfo_v3 || nt_stream_is_capturing(handle))
        return NULL;
    destroy_unused();
    CUcontext context = nt_stream_context(handle);
    if (!context || NT_DRIVER_CALL(cuCtxPushCurrent_v2, context))
        return NULL;
    nt_capture *capture = prepare_in_context(context, handle);
    NT_DRIVER_CALL(cuCtxPopCurrent_v2, &context);
    return capture;
}

/* 0 unless the stream is part of a capture that is still valid. */
static uint64_t id_of_capture(CUstream handle)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t id = 0;
    NT_DRIVER_CALL(cuStreamGetCaptureInfo_v3, handle, &state, &id, NULL, NULL, NULL, NULL);
    return state == CU_STREAM_CAPTURE_STATUS_ACTIVE ? id + 1 : 0;
}

void nt_capture_open(nt_capture *capture)
{
    capture->id = id_of_capture(capture->origin_handle);
    add_to(capture->id ? &open_captures : &ended_captures, capture);
    if (!capture->id)
        nt_capture_release(capture);
}

static bool is_lane_of(const nt_lane *lane, CUstream handle)
{
    return lane->handle == handle &&
           (handle != CU_STREAM_PER_THREAD || pthread_equal(lane->thread, pthread_self()));
}

nt_capture *nt_capture_close(CUstream handle)
{
    nt_lock();
    nt_capture **link = &open_captures;
    while (*link && !is_lane_of((*link)->lanes.items[0], handle))
        link = &(*link)->next;
    nt_capture *capture = *link;
    if (capture)
        *link = capture->next;
    nt_unlock();
    if (capture)
        add_to(&ended_captures, capture);
    return capture;
}

nt_capture *nt_capture_of(CUstream handle)
{
    uint64_t id = nt_driver.cuStreamGetCaptureInfo_v3 ? id_of_capture(handle) : 0;
    nt_lock();
    nt_capture *capture = open_captures;
    while (capture && capture->id != id)
        capture = capture->next;
    nt_capture_retain(capture);
    nt_unlock();
    return capture;
}

nt_lane *nt_capture_lane(nt_capture *capture, CUstream handle)
{
    nt_lane *lane = NULL;
    nt_lock();
    nt_array_each(known, &capture->lanes) {
        if (is_lane_of(*known, handle))
            lane = *known;
    }
    if (!lane && nt_array_reserve(&capture->lanes) && (lane = malloc(sizeof *lane))) {
        *lane = (nt_lane){.handle = handle, .thread = pthread_self()};
        capture->lanes.items[capture->lanes.count++] = lane;
    }
    nt_unlock();
    return lane;
}

/* A graph's own allocations come back each time that it runs. Of a storage that lies in no known
 * allocation, nothing can be told. */
static bool may_be_freed(const nt_operand *operand)
{
    const nt_buffer *buffer = nt_buffer_at(operand->address);
    return buffer && buffer->memory != NT_MEMORY_OF_GRAPH;
}

void nt_capture_add_op(nt_capture *capture, nt_op *op)
{
    bool kept = true;
    nt_array_each(operand, &op->operands) {
        if (!operand->on_host && (operand->before || operand->after) && may_be_freed(operand))
            kept &= nt_array_push(&capture->spans, nt_placement_span(operand));
    }
    if (op->discarded || !nt_array_push(&capture->ops, op)) {
        kept &= op->discarded;
        nt_op_release(op);
    }
    if (!kept)
        capture->why_unchecked = "the tracer ran out of memory";
}
