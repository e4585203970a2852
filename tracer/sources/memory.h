/* Keeps the buffer table in step with the program's allocations and contexts. */
#ifndef NT_MEMORY_H
#define NT_MEMORY_H

#include "tracer/core/buffers.h"
#include "tracer/hooks/call.h"

void nt_allocated(uint64_t address, size_t size, nt_memory memory);
void nt_allocated_in_stream(const nt_call *call, uint64_t address, size_t size, CUstream stream);

void nt_registered(void *pointer, size_t size, unsigned flags);
void nt_unregistering(void *pointer);

/* Virtual memory can be read once it has been mapped and given access. */
void nt_reserved(uint64_t address, size_t size);
void nt_access_set(uint64_t address, size_t size, const CUmemAccessDesc *access, size_t count);
void nt_unmapping(uint64_t address, size_t size);

/* Call before access is taken away. */
void nt_access_changing(uint64_t address, size_t size, const CUmemAccessDesc *access, size_t count);

void nt_peer_access_set(CUcontext peer, bool enabled);

/* Lets pending checks finish before a context is destroyed. */
void nt_context_ending(void);
void nt_context_ended(CUcontext context);

void nt_primary_context_retained(CUcontext context, CUdevice device);
void nt_primary_context_reset(CUdevice device);
void nt_primary_context_released(CUdevice device);

#endif
