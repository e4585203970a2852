/* Executable graphs. Each branch replays on a stream of its own, so they race as streams do. */
#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/stream.h"

struct CUgraphExec_st {
    CUgraph graph;    /* its own copy; NULL once destroyed */
    CUgraph original; /* whose nodes name those of the copy */
    size_t *lane_of;  /* by node */
    CUstream *lanes;  /* the first is the stream that it is launched in */
    size_t lane_count;
    mark last_launch;
};

static CUresult executable_check(CUgraphExec executable)
{
    return executable && executable->graph ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static size_t add_lane(CUgraphExec executable)
{
    size_t lane = executable->lane_count++;
    executable->lanes = sim_grow(executable->lanes, lane, sizeof(CUstream));
    executable->lanes[lane] = lane ? stream_new(context_current(), CU_STREAM_NON_BLOCKING) : NULL;
    return lane;
}

/* A node goes on in the lane of a dependency that nothing has followed yet. */
static void assign_lanes(CUgraphExec executable)
{
    node_list nodes = executable->graph->nodes;
    executable->lane_of = sim_alloc(nodes.count * sizeof(size_t));
    bool *followed = sim_alloc(nodes.count);
    add_lane(executable);
    for (size_t i = 1; i < nodes.count; i++) {
        node_list dependencies = nodes.items[i]->dependencies;
        size_t next = 0;
        while (next < dependencies.count && followed[dependencies.items[next]->index])
            next++;
        if (next == dependencies.count) {
            executable->lane_of[i] = add_lane(executable);
        } else {
            followed[dependencies.items[next]->index] = true;
            executable->lane_of[i] = executable->lane_of[dependencies.items[next]->index];
        }
    }
    free(followed);
}

static void replay(CUgraphExec executable)
{
    node_list nodes = executable->graph->nodes;
    CUstream *lanes = executable->lanes;
    for (size_t lane = 1; lane < executable->lane_count; lane++)
        queue_push_wait(lanes[lane], queue_end(lanes[0]));

    mark *ends = sim_alloc(nodes.count * sizeof *ends);
    for (size_t i = 0; i < nodes.count; i++) {
        CUgraphNode node = nodes.items[i];
        CUstream stream = lanes[executable->lane_of[i]];
        for (size_t j = 0; j < node->dependencies.count; j++)
            queue_push_wait(stream, ends[node->dependencies.items[j]->index]);
        node->job->references++;
        queue_push(stream, node->job);
        ends[i] = queue_end(stream);
    }
    free(ends);

    for (size_t lane = 1; lane < executable->lane_count; lane++)
        queue_push_wait(lanes[0], queue_end(lanes[lane]));
}

CUresult graph_launch(CUgraphExec executable, CUstream stream)
{
    TRY(executable_check(executable));
    TRY(capture_forbid_on_stream(stream));
    counts_log("graph", stream->id, "cuGraphLaunch");
    queue_push_implicit_waits(stream);
    queue_push_wait(stream, executable->last_launch); /* it never overlaps itself */
    executable->lanes[0] = stream;
    replay(executable);
    executable->last_launch = queue_end(stream);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *result, CUgraph graph, unsigned long long flags)
{
    (void)flags;
    ENTER_CONTEXT();
    TRY(graph_check(graph));
    CUgraphExec executable = sim_alloc(sizeof *executable);
    executable->graph = graph_clone(graph);
    executable->original = graph;
    assign_lanes(executable);
    *result = executable;
    return CUDA_SUCCESS;
}

static bool same_place(CUgraphNode left, CUgraphNode right)
{
    bool same = left->job->kind == right->job->kind &&
                left->dependencies.count == right->dependencies.count;
    for (size_t i = 0; same && i < left->dependencies.count; i++)
        same = left->dependencies.items[i]->index == right->dependencies.items[i]->index;
    return same;
}

static bool same_topology(CUgraph left, CUgraph right)
{
    bool same = left->nodes.count == right->nodes.count;
    for (size_t i = 0; same && i < left->nodes.count; i++)
        same = same_place(left->nodes.items[i], right->nodes.items[i]);
    return same;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info)
{
    ENTER();
    TRY(executable_check(executable));
    TRY(graph_check(graph));
    REQUIRE(info, CUDA_ERROR_INVALID_VALUE);
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
    if (!same_topology(executable->graph, graph)) {
        info->result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    graph_destroy(executable->graph);
    executable->graph = graph_clone(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS *launch)
{
    ENTER();
    TRY(executable_check(executable));
    TRY(graph_check_nodes(executable->original, &node, 1));
    REQUIRE(node->index < executable->graph->nodes.count, CUDA_ERROR_INVALID_VALUE);
    return graph_set_kernel(executable->graph->nodes.items[node->index], launch);
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER();
    TRY(executable_check(executable));
    graph_destroy(executable->graph);
    free(executable->lane_of);
    free(executable->lanes);
    *executable = (struct CUgraphExec_st){0};
    return CUDA_SUCCESS;
}
