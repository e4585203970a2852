/* Waiting for, ordering and capturing streams. */
#include "tests/sim/runtime/runtime.h"

FORWARD(cudaStreamGetId(cudaStream_t stream, unsigned long long *id), StreamGetId(stream, id))
FORWARD(cudaStreamGetFlags(cudaStream_t stream, unsigned *flags), StreamGetFlags(stream, flags))
FORWARD(cudaStreamGetPriority(cudaStream_t stream, int *priority),
        StreamGetPriority(stream, priority))
FORWARD(cudaStreamQuery(cudaStream_t stream), StreamQuery(stream))
FORWARD(cudaStreamSynchronize(cudaStream_t stream), StreamSynchronize(stream))
FORWARD(cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags),
        StreamWaitEvent(stream, event, flags))
FORWARD(cudaStreamAddCallback(cudaStream_t stream, cudaStreamCallback_t callback, void *data,
                              unsigned flags),
        StreamAddCallback(stream, (CUstreamCallback)callback, data, flags))
FORWARD(cudaEventRecord(cudaEvent_t event, cudaStream_t stream), EventRecord(event, stream))
FORWARD(cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned flags),
        EventRecordWithFlags(event, stream, flags))

FORWARD(cudaStreamBeginCapture(cudaStream_t stream, enum cudaStreamCaptureMode mode),
        StreamBeginCapture(stream, (CUstreamCaptureMode)mode))
FORWARD(cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t *graph),
        StreamEndCapture(stream, graph))
FORWARD(cudaStreamIsCapturing(cudaStream_t stream, enum cudaStreamCaptureStatus *status),
        StreamIsCapturing(stream, (CUstreamCaptureStatus *)status))

#if CUDART_VERSION >= 13000
FORWARD(cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                 unsigned long long *id, cudaGraph_t *graph,
                                 const cudaGraphNode_t **nodes, const cudaGraphEdgeData **edges,
                                 size_t *count),
        StreamGetCaptureInfo(stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id, graph,
                             nodes, (const CUgraphEdgeData **)edges, count))
FORWARD(cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *nodes,
                                            const cudaGraphEdgeData *edges, size_t count,
                                            unsigned flags),
        StreamUpdateCaptureDependencies(stream, nodes, (const CUgraphEdgeData *)edges, count,
                                        flags))
#else
FORWARD(cudaStreamGetCaptureInfo(cudaStream_t stream, enum cudaStreamCaptureStatus *status,
                                 unsigned long long *id, cudaGraph_t *graph,
                                 const cudaGraphNode_t **nodes, size_t *count),
        StreamGetCaptureInfo(stream, (CUstreamCaptureStatus *)status, (cuuint64_t *)id, graph,
                             nodes, NULL, count))
FORWARD(cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t *nodes,
                                            size_t count, unsigned flags),
        StreamUpdateCaptureDependencies(stream, nodes, NULL, count, flags))
#endif
