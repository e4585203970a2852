/* Stream capture and its rules. A call that breaks one fails, and invalidates the capture. */
#ifndef SIM_DRIVER_CAPTURE_H
#define SIM_DRIVER_CAPTURE_H

#include "tests/sim/driver/queue.h"

CUresult capture_begin(CUstream stream, CUstreamCaptureMode mode);
CUresult capture_end(CUstream stream, CUgraph *graph);

/* `id` and `graph` may be NULL. */
CUresult capture_describe(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                          CUgraph *graph);

void capture_add(CUstream stream, work *job);
CUresult capture_depend_on(CUstream stream, const CUgraphNode *nodes, size_t count, bool instead);
CUresult capture_record_event(CUstream stream, CUevent event);

/* A wait in which the stream, the event or both belong to a capture. */
CUresult capture_wait_event(CUstream stream, CUevent event);

/* May work be given to this stream? */
CUresult capture_check_use(CUstream stream);

/* For calls that cannot be captured: waits and queries, and the "unsafe" ones such as allocation.
 */
CUresult capture_forbid_on_stream(CUstream stream);
CUresult capture_forbid_on_event(CUevent event);
CUresult capture_forbid_in_context(CUcontext context);
CUresult capture_forbid_unsafe(void);

#endif
