/* Making and destroying streams, events and graphs. */
#include "tests/sim/runtime/runtime.h"

FORWARD(cudaStreamCreate(cudaStream_t *stream), StreamCreateWithPriority(stream, 0, 0))
FORWARD(cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags),
        StreamCreateWithPriority(stream, flags, 0))
FORWARD(cudaStreamCreateWithPriority(cudaStream_t *stream, unsigned flags, int priority),
        StreamCreateWithPriority(stream, flags, priority))
FORWARD(cudaStreamDestroy(cudaStream_t stream), StreamDestroy(stream))
FORWARD_WITHOUT_CONTEXT(cudaThreadExchangeStreamCaptureMode(enum cudaStreamCaptureMode *mode),
                        ThreadExchangeStreamCaptureMode((CUstreamCaptureMode *)mode))

FORWARD(cudaEventCreate(cudaEvent_t *event), EventCreate(event, 0))
FORWARD(cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags), EventCreate(event, flags))
FORWARD(cudaEventDestroy(cudaEvent_t event), EventDestroy(event))
FORWARD(cudaEventQuery(cudaEvent_t event), EventQuery(event))
FORWARD(cudaEventSynchronize(cudaEvent_t event), EventSynchronize(event))
FORWARD(cudaEventElapsedTime(float *milliseconds, cudaEvent_t start, cudaEvent_t end),
        EventElapsedTime(milliseconds, start, end))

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
