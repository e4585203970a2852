/* Streams and events. */
#ifndef SIM_DRIVER_STREAM_H
#define SIM_DRIVER_STREAM_H

#include "tests/sim/driver/context.h"
#include "tests/sim/driver/graph.h"

struct CUstream_st {
    uint32_t magic;
    uint64_t id;
    CUcontext context;
    uint64_t context_id;
    unsigned flags;
    int priority;
    queue queue;
    struct capture *capture; /* the open capture that it is part of */
    node_list last_nodes;    /* which its next node in that capture will depend on */
};

struct CUevent_st {
    uint32_t magic;
    CUcontext context;
    uint64_t context_id;
    unsigned flags;
    mark recorded;
    uint64_t reached_ns;
    struct capture *capture; /* set if the last record was captured */
    node_list last_nodes;    /* where in that capture */
};

/* The files of twins/ are compiled twice. The second time, cuda.h renames their functions to the
 * _ptsz and _ptds twins, in which stream 0 is the thread's own. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define DEFAULT_STREAM CU_STREAM_PER_THREAD
#else
#define DEFAULT_STREAM CU_STREAM_LEGACY
#endif

/* Opens an entry point, and replaces a handle that names a default stream by that stream. */
#define ENTER_STREAM(stream)                                                                       \
    ENTER();                                                                                       \
    TRY(stream_resolve(&(stream), DEFAULT_STREAM))

CUstream stream_new(CUcontext context, unsigned flags);
CUresult stream_resolve(CUstream *stream, CUstream default_stream);
bool stream_is_blocking(CUstream stream);

/* Queues or captures work, taking the caller's reference to it. */
CUresult stream_submit(CUstream stream, work *job);

/* Blocks until all that the stream holds, or must wait for, is done. */
CUresult stream_wait(CUstream stream);

CUresult event_check(CUevent event);
CUresult event_record(CUevent event, CUstream stream);

#endif
