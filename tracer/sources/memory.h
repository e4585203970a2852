/* Keeps the buffer table in step with the program's allocations and contexts. */
#ifndef NT_MEMORY_H
#define NT_MEMORY_H

#include "tracer/core/buffers.h"
#include "tracer/hooks/call.h"

void nt_allocated(uint64_t address, size_t size, nt_memory memory);
void nt_allocated_in_stream(const nt_call *call, uint64_t address, size_t size, CUstream stream);

/* Lets pending checks finish before a context is destroyed. */
void nt_context_ending(void);
void nt_context_ended(CUcontext context);

void nt_primary_context_retained(CUcontext context, CUdevice device);
void nt_primary_context_reset(CUdevice device);
void nt_primary_context_released(CUdevice device);

#endif
