/* Graphs and their replay. Lanes replay on streams of their own, so they race as streams do. */
#include "tests/sim/driver/graph.h"

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/stream.h"

struct CUgraphExec_st {
    CUgraph graph; /* NULL once destroyed */
    CUstream *lanes;
    mark last_launch;
};

CUgraph graph_new(void)
{
    CUgraph graph = sim_alloc(sizeof *graph);
    graph->references = 1;
    return graph;
}

void graph_release(CUgraph graph)
{
    if (--graph->references)
        return;
    for (size_t i = 0; i < graph->node_count; i++)
        work_release(graph->nodes[i].job);
    free(graph->nodes);
    *graph = (struct CUgraph_st){0};
}

size_t graph_add(CUgraph graph, graph_node node)
{
    graph->nodes = sim_grow(graph->nodes, graph->node_count, sizeof node);
    graph->nodes[graph->node_count] = node;
    return graph->node_count++;
}

bool graph_is_joined(CUgraph graph)
{
    /* For each lane, the index before which its nodes are waited for. */
    size_t *awaited = sim_alloc(graph->lane_count * sizeof *awaited);
    awaited[0] = graph->node_count;
    bool joined = true;
    for (size_t i = graph->node_count; i-- > 0;) {
        const graph_node *node = &graph->nodes[i];
        if (i >= awaited[node->lane]) {
            joined &= node->kind != NODE_WORK;
        } else if (node->kind == NODE_WAIT) {
            size_t *other = &awaited[graph->nodes[node->record].lane];
            *other = node->record > *other ? node->record : *other;
        }
    }
    free(awaited);
    return joined;
}

static void replay(CUgraph graph, CUstream *lanes)
{
    mark *records = sim_alloc(graph->node_count * sizeof *records);
    for (size_t i = 0; i < graph->node_count; i++) {
        const graph_node *node = &graph->nodes[i];
        CUstream stream = lanes[node->lane];
        if (node->kind == NODE_RECORD) {
            records[i] = queue_end(stream);
        } else if (node->kind == NODE_WAIT) {
            queue_push_wait(stream, records[node->record]);
        } else {
            node->job->references++;
            queue_push(stream, node->job);
        }
    }
    free(records);
}

CUresult graph_launch(CUgraphExec executable, CUstream stream)
{
    REQUIRE(executable && executable->graph, CUDA_ERROR_INVALID_VALUE);
    TRY(capture_forbid_on_stream(stream));
    counts_log("graph", stream->id, "cuGraphLaunch");
    queue_push_implicit_waits(stream);
    queue_push_wait(stream, executable->last_launch); /* it never overlaps itself */
    executable->lanes[0] = stream;
    replay(executable->graph, executable->lanes);
    executable->last_launch = queue_end(stream);
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *result, CUgraph graph, unsigned long long flags)
{
    (void)flags;
    ENTER_CONTEXT();
    REQUIRE(graph && graph->references, CUDA_ERROR_INVALID_VALUE);
    CUgraphExec executable = sim_alloc(sizeof *executable);
    executable->graph = graph;
    graph->references++;
    executable->lanes = sim_alloc(graph->lane_count * sizeof(CUstream));
    for (size_t lane = 1; lane < graph->lane_count; lane++)
        executable->lanes[lane] = stream_new(context_current(), CU_STREAM_NON_BLOCKING);
    *result = executable;
    return CUDA_SUCCESS;
}

static bool same_topology(CUgraph left, CUgraph right)
{
    if (left->node_count != right->node_count || left->lane_count != right->lane_count)
        return false;
    for (size_t i = 0; i < left->node_count; i++) {
        const graph_node *a = &left->nodes[i], *b = &right->nodes[i];
        if (a->kind != b->kind || a->lane != b->lane || a->record != b->record)
            return false;
        if (a->job && a->job->kind != b->job->kind)
            return false;
    }
    return true;
}

CUresult cuGraphExecUpdate(CUgraphExec executable, CUgraph graph, CUgraphExecUpdateResultInfo *info)
{
    ENTER();
    REQUIRE(executable && executable->graph && graph && info, CUDA_ERROR_INVALID_VALUE);
    *info = (CUgraphExecUpdateResultInfo){.result = CU_GRAPH_EXEC_UPDATE_SUCCESS};
    if (!same_topology(executable->graph, graph)) {
        info->result = CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    }
    graph->references++;
    graph_release(executable->graph);
    executable->graph = graph;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER();
    REQUIRE(graph && graph->references && count, CUDA_ERROR_INVALID_VALUE);
    size_t found = 0;
    for (size_t i = 0; i < graph->node_count && (!nodes || found < *count); i++) {
        if (graph->nodes[i].kind != NODE_WORK)
            continue;
        if (nodes)
            nodes[found] = (CUgraphNode)graph->nodes[i].job;
        found++;
    }
    *count = found;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER();
    REQUIRE(graph && graph->references, CUDA_ERROR_INVALID_VALUE);
    graph_release(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec executable)
{
    ENTER();
    REQUIRE(executable && executable->graph, CUDA_ERROR_INVALID_VALUE);
    graph_release(executable->graph);
    free(executable->lanes);
    *executable = (struct CUgraphExec_st){0};
    return CUDA_SUCCESS;
}
