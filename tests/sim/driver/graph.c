/* Building and editing graphs. */
#include "tests/sim/driver/graph.h"

#include "tests/sim/driver/module.h"

void node_list_add(node_list *list, const CUgraphNode *nodes, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool present = false;
        for (size_t j = 0; j < list->count; j++)
            present |= list->items[j] == nodes[i];
        if (present)
            continue;
        list->items = sim_grow(list->items, list->count, sizeof(CUgraphNode));
        list->items[list->count++] = nodes[i];
    }
}

void node_list_clear(node_list *list)
{
    free(list->items);
    *list = (node_list){0};
}

CUgraph graph_new(void)
{
    CUgraph graph = sim_alloc(sizeof *graph);
    graph->alive = true;
    return graph;
}

CUresult graph_check(CUgraph graph)
{
    return graph && graph->alive ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult graph_check_nodes(CUgraph graph, const CUgraphNode *nodes, size_t count)
{
    TRY(graph_check(graph));
    for (size_t i = 0; i < count; i++)
        REQUIRE(nodes && nodes[i] && nodes[i]->graph == graph, CUDA_ERROR_INVALID_VALUE);
    return CUDA_SUCCESS;
}

CUgraphNode graph_add(CUgraph graph, work *job, const CUgraphNode *dependencies, size_t count)
{
    CUgraphNode node = sim_alloc(sizeof *node);
    *node = (struct CUgraphNode_st){.graph = graph, .index = graph->nodes.count, .job = job};
    node_list_add(&node->dependencies, dependencies, count);
    graph->nodes.items = sim_grow(graph->nodes.items, graph->nodes.count, sizeof(CUgraphNode));
    return graph->nodes.items[graph->nodes.count++] = node;
}

CUgraph graph_clone(CUgraph graph)
{
    CUgraph clone = graph_new();
    for (size_t i = 0; i < graph->nodes.count; i++) {
        CUgraphNode node = graph->nodes.items[i];
        node->job->references++;
        node_list *dependencies = &graph_add(clone, node->job, NULL, 0)->dependencies;
        for (size_t j = 0; j < node->dependencies.count; j++)
            node_list_add(dependencies, &clone->nodes.items[node->dependencies.items[j]->index], 1);
    }
    return clone;
}

/* The graph's own record stays, so that a stale handle is refused. */
void graph_destroy(CUgraph graph)
{
    for (size_t i = 0; i < graph->nodes.count; i++) {
        work_release(graph->nodes.items[i]->job);
        node_list_clear(&graph->nodes.items[i]->dependencies);
        free(graph->nodes.items[i]);
    }
    node_list_clear(&graph->nodes);
    graph->alive = false;
}

static void mark_all(bool *marks, node_list nodes)
{
    for (size_t i = 0; i < nodes.count; i++)
        marks[nodes.items[i]->index] = true;
}

bool graph_orders(CUgraph graph, node_list earlier, node_list later)
{
    bool *awaited = sim_alloc(graph->nodes.count);
    mark_all(awaited, later);
    for (size_t i = graph->nodes.count; i-- > 0;) {
        if (awaited[i])
            mark_all(awaited, graph->nodes.items[i]->dependencies);
    }
    bool ordered = true;
    for (size_t i = 0; i < earlier.count; i++)
        ordered &= awaited[earlier.items[i]->index];
    free(awaited);
    return ordered;
}

static CUresult kernel_work(work **job, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    REQUIRE(launch, CUDA_ERROR_INVALID_VALUE);
    TRY(context_check(context_current()));
    CUlaunchConfig config = {
        launch->gridDimX,       launch->gridDimY,
        launch->gridDimZ,       launch->blockDimX,
        launch->blockDimY,      launch->blockDimZ,
        launch->sharedMemBytes, .hStream = context_current()->legacy_stream,
    };
    CUfunction function = launch->func ? launch->func : (CUfunction)launch->kern;
    return launch_prepare(job, &config, function, launch->kernelParams, launch->extra);
}

CUresult graph_set_kernel(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    REQUIRE(node && node->job->kind == WORK_KERNEL, CUDA_ERROR_INVALID_VALUE);
    work *job;
    TRY(kernel_work(&job, launch));
    work_release(node->job);
    node->job = job;
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *graph, unsigned flags)
{
    ENTER();
    REQUIRE(graph && flags == 0, CUDA_ERROR_INVALID_VALUE);
    *graph = graph_new();
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *clone, CUgraph graph)
{
    ENTER();
    TRY(graph_check(graph));
    *clone = graph_clone(graph);
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    ENTER();
    TRY(graph_check_nodes(graph, dependencies, count));
    work *job;
    TRY(kernel_work(&job, launch));
    *node = graph_add(graph, job, dependencies, count);
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeSetParams(CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    ENTER();
    return graph_set_kernel(node, launch);
}

CUresult cuGraphGetNodes(CUgraph graph, CUgraphNode *nodes, size_t *count)
{
    ENTER();
    TRY(graph_check(graph));
    REQUIRE(count, CUDA_ERROR_INVALID_VALUE);
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = i < graph->nodes.count ? graph->nodes.items[i] : NULL;
    if (!nodes || *count > graph->nodes.count)
        *count = graph->nodes.count;
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph graph)
{
    ENTER();
    TRY(graph_check(graph));
    graph_destroy(graph);
    return CUDA_SUCCESS;
}
