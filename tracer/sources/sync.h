/* Follows the program's events and waits, to know which of its ops are ordered. */
#ifndef NT_SYNC_H
#define NT_SYNC_H

#include "tracer/hooks/call.h"

void nt_event_recorded(const nt_call *call, CUevent event, CUstream handle);
void nt_stream_waits(const nt_call *call, CUstream handle, CUevent event);

/* The host has seen that these are done. A NULL context is the current one. */
void nt_stream_finished(const nt_call *call, CUstream handle);
void nt_event_finished(CUevent event);
void nt_context_finished(CUcontext context);

void nt_event_ending(CUevent event);
void nt_stream_ending(CUstream handle);

#endif
