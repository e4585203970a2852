/* The ops that were captured into a graph, with their checks beside them.
 *
 * Such an op does not go to the recorder. It is kept as a pattern, whose scans stand for places in
 * device memory; replay.h turns it into an op each time that the graph runs. */
#ifndef NT_CAPTURE_H
#define NT_CAPTURE_H

#include <pthread.h>

#include "tracer/base/map.h"
#include "tracer/checker/stream.h"

#define NT_MAX_LAST_NODES 16

/* Marks a scan that stands for the result in its `slot` of a capture. */
#define NT_CAPTURED_TICKET UINT64_MAX

/* With room after them for the gate. */
#define NT_RESULT_BLOCK_BYTES (NT_RELAY_BLOCK_RESULTS * sizeof(nt_check_result) + sizeof(uint32_t))

/* A stream that takes part in a capture. Its checks run one after another. */
typedef struct {
    CUstream handle;
    pthread_t thread;       /* tells the threads' default streams apart */
    CUdeviceptr scratch[2]; /* without and with room for snapshots */
    CUgraphNode last_check; /* and, below, the program's nodes that led up to it */
    CUgraphNode last_nodes[NT_MAX_LAST_NODES];
    size_t last_node_count;
} nt_lane;

typedef struct nt_capture {
    atomic_uint references;
    uint64_t id;      /* the driver's, which is never reused */
    nt_stream origin; /* a copy: the driver cannot be asked about a stream that captures */
    CUstream origin_handle;
    nt_check_gate gate;

    /* Under the lock while it is open, and fixed from then on. */
    NT_ARRAY(nt_lane *) lanes;
    NT_ARRAY(nt_op *) ops;
    NT_ARRAY(nt_block) blocks;
    nt_check_relay relay;
    NT_ARRAY(nt_span) spans; /* of the program's memory that the checks read */
    nt_map check_nodes;
    const char *why_unchecked;

    /* For replay.c. */
    atomic_bool launching;
    bool is_zeroed;
    uint64_t removals; /* of buffers, when its spans were last seen to be live */
    uint32_t last_stream;
    CUevent relayed;

    struct nt_capture *next;
} nt_capture;

/* Call just before a stream begins to capture. NULL if its work cannot be checked. */
nt_capture *nt_capture_prepare(CUstream handle);

/* Call these just after it has begun, and just before it ends. The first takes the caller's
 * reference, and the second gives it back, or is NULL. */
void nt_capture_open(nt_capture *capture);
nt_capture *nt_capture_close(CUstream handle);

/* A new reference to the open capture that this stream is part of, or NULL. */
nt_capture *nt_capture_of(CUstream handle);

/* Both accept NULL, and neither makes a CUDA call. */
nt_capture *nt_capture_retain(nt_capture *capture);
void nt_capture_release(nt_capture *capture);

/* NULL if memory ran out. */
nt_lane *nt_capture_lane(nt_capture *capture, CUstream handle);

/* Device memory that lasts as long as the capture, whose context must be current; or 0. */
CUdeviceptr nt_capture_allocate(nt_capture *capture, size_t bytes);

/* Takes the op's reference. Needs the lock. */
void nt_capture_add_op(nt_capture *capture, nt_op *op);

#endif
