#include "tracer/checker/captured_checks.h"

#include <string.h>

#include "tracer/core/lock.h"

/* A program may hold thousands of graphs, so their snapshots get this much less room. */
#define THINNING 4

typedef struct {
    const CUgraphNode *items;
    size_t count;
} node_list;

static node_list last_nodes_of(CUstream handle)
{
    CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
    const CUgraphEdgeData *edges;
    node_list last = {0};
    CUresult status = NT_DRIVER_CALL(cuStreamGetCaptureInfo_v3, handle, &state, NULL, NULL,
                                     &last.items, &edges, &last.count);
    return !status && state == CU_STREAM_CAPTURE_STATUS_ACTIVE ? last : (node_list){0};
}

static bool is_last_check(const nt_lane *lane, node_list last)
{
    return last.count == 1 && last.items[0] == lane->last_check;
}

static bool launch_as_node(nt_capture *capture, nt_lane *lane, nt_check_launch *launch)
{
    node_list last = last_nodes_of(lane->handle);
    if (!is_last_check(lane, last)) {
        lane->last_node_count = last.count;
        if (last.count && last.count <= NT_MAX_LAST_NODES)
            memcpy(lane->last_nodes, last.items, last.count * sizeof(CUgraphNode));
    }
    if (!nt_device_launch(capture->origin.device, launch, lane->handle))
        return false;

    last = last_nodes_of(lane->handle);
    lane->last_check = last.count == 1 ? last.items[0] : NULL;
    nt_lock();
    nt_map_add(&capture->check_nodes, (uintptr_t)lane->last_check);
    nt_unlock();
    return true;
}

/* The next place for a result, or 0. */
static CUdeviceptr place_result(nt_capture *capture, uint32_t *slot)
{
    nt_check_relay *relay = &capture->relay;
    nt_lock();
    size_t block = relay->count / NT_RELAY_BLOCK_RESULTS;
    if (block < NT_RELAY_BLOCKS && !relay->blocks[block]) {
        nt_unlock();
        CUdeviceptr fresh = nt_capture_allocate(capture, NT_RESULT_BLOCK_BYTES);
        nt_lock();
        if (!relay->blocks[block])
            relay->blocks[block] = fresh;
        block = relay->count / NT_RELAY_BLOCK_RESULTS;
    }
    CUdeviceptr place = block < NT_RELAY_BLOCKS ? relay->blocks[block] : 0;
    if (place) {
        *slot = relay->count++;
        place += *slot % NT_RELAY_BLOCK_RESULTS * sizeof(nt_check_result);
    }
    nt_unlock();
    return place;
}

static bool expect_result(nt_capture *capture, nt_check_job *job, nt_scan **scan)
{
    uint32_t slot = 0;
    job->result = place_result(capture, &slot);
    job->shares *= THINNING;
    *scan = job->result ? nt_scan_new() : NULL;
    if (!*scan)
        return false;
    (*scan)->ticket = NT_CAPTURED_TICKET;
    (*scan)->slot = slot;
    (*scan)->has_sample = job->kind == NT_JOB_SAMPLE;
    return true;
}

static bool plan(nt_capture *capture, CUdeviceptr *scratch, size_t scratch_bytes,
                 const nt_check_job *jobs, unsigned count, nt_check_launch *launch)
{
    nt_check_gate gate = capture->gate;
    if (!count) {
        nt_check_plan_nothing(launch);
        gate.key = ~gate.key;
    } else if (*scratch || (*scratch = nt_capture_allocate(capture, scratch_bytes))) {
        nt_check_plan(jobs, count, *scratch, capture->origin.device->multiprocessors, launch);
    } else {
        return false;
    }
    nt_check_set_gate(launch, gate);
    return true;
}

bool nt_capture_checks(nt_capture *capture, CUstream handle, nt_check_job *jobs,
                       nt_scan **const *scans, unsigned count, bool with_snapshots)
{
    nt_lane *lane = nt_capture_lane(capture, handle);
    bool room = lane != NULL;
    for (unsigned i = 0; room && i < count; i++)
        room = expect_result(capture, &jobs[i], scans[i]);

    nt_check_launch launch;
    size_t scratch_bytes = nt_check_scratch_bytes(with_snapshots ? THINNING : 0);
    return room &&
           plan(capture, &lane->scratch[with_snapshots], scratch_bytes, jobs, count, &launch) &&
           launch_as_node(capture, lane, &launch);
}

void nt_capture_hide_last_check(CUstream handle, const CUgraphNode **nodes,
                                const CUgraphEdgeData **edges, size_t *count)
{
    static const CUgraphEdgeData plain_edges[NT_MAX_LAST_NODES];
    nt_capture *capture = count && nt_driver_load() ? nt_capture_of(handle) : NULL;
    const nt_lane *lane = capture ? nt_capture_lane(capture, handle) : NULL;
    if (lane && lane->last_node_count <= NT_MAX_LAST_NODES &&
        is_last_check(lane, last_nodes_of(handle))) {
        *count = lane->last_node_count;
        if (nodes)
            *nodes = lane->last_nodes;
        if (edges)
            *edges = plain_edges;
    }
    nt_capture_release(capture);
}
