/* Making and destroying streams and events. */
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
