/* The program's streams, by an identity that their handles lack. */
#ifndef NT_STREAM_H
#define NT_STREAM_H

#include "tracer/checker/device.h"

typedef struct {
    nt_device *device;
    uint64_t key;
    uint32_t number; /* from 1 */
    bool legacy, blocking;
    nt_order order; /* under the lock */
} nt_stream;

/* Whether work given to the stream now is captured into a graph, or is refused, and does not run.
 */
bool nt_stream_is_capturing(CUstream handle);

/* The context that the stream's work runs in, or NULL. */
CUcontext nt_stream_context(CUstream handle);

/* NULL if the handle is not valid. */
nt_stream *nt_stream_of(nt_device *device, CUstream handle);

/* The stream, if it is not capturing and an op has been seen in its context. */
nt_stream *nt_stream_find(CUstream handle);

void nt_stream_forget(nt_stream *stream);

/* These need the lock. The first orders new work after what it implicitly waits for. */
void nt_stream_catch_up(nt_stream *stream);
void nt_stream_enter(nt_stream *stream, nt_op *op);

#endif
