/* Records streams into graphs, and enforces what is forbidden meanwhile. */
#include "tests/sim/driver/capture.h"

#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/stream.h"

typedef struct capture {
    uint64_t id;
    CUgraph graph;   /* NULL once ended */
    CUstream *lanes; /* the first began it */
    size_t lane_count;
    CUstreamCaptureMode mode;
    pthread_t thread;
    bool invalidated, has_blocking_stream;
    struct capture *next;
} capture;

static capture *open_captures;
static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static CUresult invalidate(capture *broken, CUresult error, const char *reason)
{
    if (!broken->invalidated)
        sim_say("%s invalidated a capture: %s", call_name(), reason);
    broken->invalidated = true;
    return error;
}

static void join(capture *joined, CUstream stream)
{
    stream->capture = joined;
    joined->lanes = sim_grow(joined->lanes, joined->lane_count, sizeof(CUstream));
    joined->lanes[joined->lane_count++] = stream;
    joined->has_blocking_stream |= stream_is_blocking(stream);
}

/* The capture, if any, that a use of this stream would touch because it is the legacy stream. */
static capture *implicitly_touched(CUstream stream)
{
    if (stream != stream->context->legacy_stream)
        return NULL;
    for (capture *open = open_captures; open; open = open->next) {
        if (open->has_blocking_stream && open->lanes[0]->context == stream->context)
            return open;
    }
    return NULL;
}

CUresult capture_begin(CUstream stream, CUstreamCaptureMode mode)
{
    static uint64_t last_id;
    REQUIRE(mode <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(stream != stream->context->legacy_stream, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    REQUIRE(!stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    capture *begun = sim_alloc(sizeof *begun);
    *begun = (capture){
        .id = ++last_id,
        .graph = graph_new(),
        .mode = mode,
        .thread = pthread_self(),
        .next = open_captures,
    };
    open_captures = begun;
    join(begun, stream);
    return CUDA_SUCCESS;
}

/* The record stays, since events may point to it. */
static void close_capture(capture *ended)
{
    capture **link = &open_captures;
    while (*link != ended)
        link = &(*link)->next;
    *link = ended->next;
    for (size_t lane = 0; lane < ended->lane_count; lane++) {
        ended->lanes[lane]->capture = NULL;
        node_list_clear(&ended->lanes[lane]->last_nodes);
    }
    free(ended->lanes);
    ended->graph = NULL;
}

static CUresult check_complete(const capture *ended)
{
    bool any_thread = ended->mode == CU_STREAM_CAPTURE_MODE_RELAXED;
    REQUIRE(any_thread || pthread_equal(ended->thread, pthread_self()),
            CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    REQUIRE(!ended->invalidated, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    for (size_t lane = 1; lane < ended->lane_count; lane++)
        REQUIRE(
            graph_orders(ended->graph, ended->lanes[lane]->last_nodes, ended->lanes[0]->last_nodes),
            CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    return CUDA_SUCCESS;
}

CUresult capture_end(CUstream stream, CUgraph *graph)
{
    capture *ended = stream->capture;
    REQUIRE(ended, CUDA_ERROR_ILLEGAL_STATE);
    if (stream != ended->lanes[0])
        return invalidate(ended, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED, "another stream began it");
    CUresult status = check_complete(ended);
    CUgraph captured = ended->graph;
    close_capture(ended);
    if (graph)
        *graph = status == CUDA_SUCCESS ? captured : NULL;
    if (!graph || status != CUDA_SUCCESS)
        graph_destroy(captured);
    return status;
}

CUresult capture_describe(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                          CUgraph *graph)
{
    REQUIRE(!implicitly_touched(stream), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    const capture *open = stream->capture;
    if (!open) {
        *status = CU_STREAM_CAPTURE_STATUS_NONE;
        return CUDA_SUCCESS;
    }
    *status =
        open->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id)
        *id = open->id;
    if (graph)
        *graph = open->graph;
    return CUDA_SUCCESS;
}

void capture_add(CUstream stream, work *job)
{
    node_list *last = &stream->last_nodes;
    CUgraphNode node = graph_add(stream->capture->graph, job, last->items, last->count);
    node_list_clear(last);
    node_list_add(last, &node, 1);
}

CUresult capture_depend_on(CUstream stream, const CUgraphNode *nodes, size_t count, bool instead)
{
    REQUIRE(stream->capture, CUDA_ERROR_ILLEGAL_STATE);
    TRY(graph_check_nodes(stream->capture->graph, nodes, count));
    node_list last = {0}; /* `nodes` may be the stream's own list */
    node_list_add(&last, stream->last_nodes.items, instead ? 0 : stream->last_nodes.count);
    node_list_add(&last, nodes, count);
    node_list_clear(&stream->last_nodes);
    stream->last_nodes = last;
    return CUDA_SUCCESS;
}

CUresult capture_record_event(CUstream stream, CUevent event)
{
    TRY(capture_check_use(stream));
    event->capture = stream->capture;
    node_list_clear(&event->last_nodes);
    node_list_add(&event->last_nodes, stream->last_nodes.items, stream->last_nodes.count);
    return CUDA_SUCCESS;
}

CUresult capture_wait_event(CUstream stream, CUevent event)
{
    capture *source = event->capture;
    if (!source) {
        if (!event->recorded.stream)
            return CUDA_SUCCESS;
        return invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
                          "the event was recorded outside it");
    }
    REQUIRE(source->graph, CUDA_ERROR_INVALID_VALUE);
    if (stream == stream->context->legacy_stream)
        return invalidate(source, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                          "the legacy stream cannot join it");
    if (!stream->capture)
        join(source, stream);
    if (stream->capture != source)
        return invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_MERGE,
                          "the event belongs to another capture");
    node_list_add(&stream->last_nodes, event->last_nodes.items, event->last_nodes.count);
    return CUDA_SUCCESS;
}

CUresult capture_check_use(CUstream stream)
{
    capture *touched = implicitly_touched(stream);
    if (touched)
        return invalidate(touched, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
                          "it uses the legacy stream while a blocking stream is captured");
    REQUIRE(!stream->capture || !stream->capture->invalidated,
            CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    return CUDA_SUCCESS;
}

CUresult capture_forbid_on_stream(CUstream stream)
{
    if (stream->capture)
        return invalidate(stream->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                          "it is not allowed on a capturing stream");
    return capture_check_use(stream);
}

CUresult capture_forbid_on_event(CUevent event)
{
    if (event->capture && event->capture->graph)
        return invalidate(event->capture, CUDA_ERROR_CAPTURED_EVENT, "the event is part of it");
    REQUIRE(!event->capture, CUDA_ERROR_INVALID_VALUE);
    return capture_forbid_unsafe();
}

CUresult capture_forbid_in_context(CUcontext context)
{
    CUresult status = CUDA_SUCCESS;
    for (capture *open = open_captures; open; open = open->next) {
        if (open->lanes[0]->context == context)
            status = invalidate(open, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                "it waits for the whole context");
    }
    return status;
}

static bool bars_unsafe_calls(const capture *open)
{
    if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
        return false;
    if (pthread_equal(open->thread, pthread_self()))
        return open->mode != CU_STREAM_CAPTURE_MODE_RELAXED;
    return open->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
           thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL;
}

CUresult capture_forbid_unsafe(void)
{
    CUresult status = CUDA_SUCCESS;
    for (capture *open = open_captures; open; open = open->next) {
        if (bars_unsafe_calls(open))
            status = invalidate(open, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                                "it is unsafe unless the thread's capture mode is relaxed");
    }
    return status;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    ENTER();
    REQUIRE(mode && *mode <= CU_STREAM_CAPTURE_MODE_RELAXED, CUDA_ERROR_INVALID_VALUE);
    CUstreamCaptureMode before = thread_mode;
    thread_mode = *mode;
    *mode = before;
    return CUDA_SUCCESS;
}
