/* Building, editing and instantiating graphs. */
#include "tests/sim/runtime/runtime.h"

FORWARD(cudaGraphCreate(cudaGraph_t *graph, unsigned flags), GraphCreate(graph, flags))
FORWARD(cudaGraphClone(cudaGraph_t *clone, cudaGraph_t graph), GraphClone(clone, graph))
FORWARD(cudaGraphInstantiate(cudaGraphExec_t *result, cudaGraph_t graph, unsigned long long flags),
        GraphInstantiateWithFlags(result, graph, flags))
FORWARD(cudaGraphInstantiateWithFlags(cudaGraphExec_t *result, cudaGraph_t graph,
                                      unsigned long long flags),
        GraphInstantiateWithFlags(result, graph, flags))
FORWARD(cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                            cudaGraphExecUpdateResultInfo *info),
        GraphExecUpdate(executable, graph, (CUgraphExecUpdateResultInfo *)info))
FORWARD(cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t *nodes, size_t *count),
        GraphGetNodes(graph, nodes, count))
FORWARD(cudaGraphDestroy(cudaGraph_t graph), GraphDestroy(graph))
FORWARD(cudaGraphExecDestroy(cudaGraphExec_t executable), GraphExecDestroy(executable))

static cudaError_t translate(CUDA_KERNEL_NODE_PARAMS *to, const struct cudaKernelNodeParams *from)
{
    *to = (CUDA_KERNEL_NODE_PARAMS){
        .gridDimX = from->gridDim.x,
        .gridDimY = from->gridDim.y,
        .gridDimZ = from->gridDim.z,
        .blockDimX = from->blockDim.x,
        .blockDimY = from->blockDim.y,
        .blockDimZ = from->blockDim.z,
        .sharedMemBytes = from->sharedMemBytes,
        .kernelParams = from->kernelParams,
        .extra = from->extra,
    };
    return registry_function(&to->func, from->func);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *node, cudaGraph_t graph,
                                   const cudaGraphNode_t *dependencies, size_t count,
                                   const struct cudaKernelNodeParams *launch)
{
    CUDA_KERNEL_NODE_PARAMS translated;
    TRY(translate(&translated, launch));
    return note_status(driver.GraphAddKernelNode(node, graph, dependencies, count, &translated));
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node,
                                         const struct cudaKernelNodeParams *launch)
{
    CUDA_KERNEL_NODE_PARAMS translated;
    TRY(translate(&translated, launch));
    return note_status(driver.GraphKernelNodeSetParams(node, &translated));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const struct cudaKernelNodeParams *launch)
{
    CUDA_KERNEL_NODE_PARAMS translated;
    TRY(translate(&translated, launch));
    return note_status(driver.GraphExecKernelNodeSetParams(executable, node, &translated));
}
