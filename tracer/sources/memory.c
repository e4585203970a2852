#include "tracer/sources/memory.h"

#include "tracer/base/map.h"
#include "tracer/checker/peers.h"
#include "tracer/core/lock.h"
#include "tracer/recorder/queue.h"
#include "tracer/sources/kernel.h"

static nt_map primary_contexts; /* by device */

void nt_allocated(uint64_t address, size_t size, nt_memory memory)
{
    CUcontext context = NULL;
    if (nt_driver_load() && NT_DRIVER_CALL(cuCtxGetCurrent, &context) == CUDA_SUCCESS)
        nt_buffer_add((nt_span){address, address + size}, memory, context, NULL);
}

void nt_allocated_in_stream(const nt_call *call, uint64_t address, size_t size, CUstream stream)
{
    if (!nt_driver_load())
        return;
    stream = nt_call_stream(call, stream);
    CUcontext context = NULL;
    bool capturing = nt_stream_is_capturing(stream);
    if (capturing)
        NT_DRIVER_CALL(cuCtxGetCurrent, &context);
    else
        context = nt_stream_context(stream);
    nt_buffer_add((nt_span){address, address + size},
                  capturing ? NT_MEMORY_OF_GRAPH : NT_MEMORY_POOLED, context, stream);
}

/* 0 if the memory is not mapped into the device. */
static CUdeviceptr address_on_device(void *pointer)
{
    CUdeviceptr address = 0;
    bool mapped = nt_driver_load() && !nt_driver.cuMemHostGetDevicePointer_v2(&address, pointer, 0);
    return mapped ? address : 0;
}

void nt_registered(void *pointer, size_t size, unsigned flags)
{
    CUdeviceptr address = flags & CU_MEMHOSTREGISTER_IOMEMORY ? 0 : address_on_device(pointer);
    if (address)
        nt_allocated(address, size, NT_MEMORY_REGISTERED);
}

void nt_unregistering(void *pointer)
{
    nt_buffer_remove(address_on_device(pointer));
    nt_buffer_remove((uintptr_t)pointer);
}

void nt_reserved(uint64_t address, size_t size)
{
    nt_buffer_add((nt_span){address, address + size}, NT_MEMORY_VIRTUAL, NULL, NULL);
}

/* The current context if it is that device's, else the device's primary one, or NULL. */
static CUcontext context_of(CUmemLocation location)
{
    CUcontext context = NULL;
    CUdevice device;
    if (location.type != CU_MEM_LOCATION_TYPE_DEVICE || !nt_driver_load())
        return NULL;
    if (!nt_driver.cuCtxGetDevice(&device) && device == location.id &&
        !NT_DRIVER_CALL(cuCtxGetCurrent, &context))
        return context;
    nt_lock();
    context = nt_map_get(&primary_contexts, location.id);
    nt_unlock();
    return context;
}

/* A reservation is taken to belong to the first GPU that is given access to it. */
void nt_access_set(uint64_t address, size_t size, const CUmemAccessDesc *access, size_t count)
{
    for (const CUmemAccessDesc *grant = access; grant < access + count; grant++) {
        CUcontext context = grant->flags ? context_of(grant->location) : NULL;
        nt_lock();
        nt_buffer *reservation = context ? nt_allocation_at(address) : NULL;
        if (reservation && reservation->memory == NT_MEMORY_VIRTUAL &&
            (!reservation->context || reservation->context == context)) {
            reservation->context = context;
            nt_ranges_include(&reservation->mapped, (nt_span){address, address + size});
        }
        nt_unlock();
    }
}

/* Unmapping waits for nothing, and the program knows only what its own kernels read. A check may
 * run on past their tensors into this memory, and so must be let finish. */
void nt_unmapping(uint64_t address, size_t size)
{
    if (nt_buffer_unmap((nt_span){address, address + size}))
        nt_queue_await_empty();
}

void nt_access_changing(uint64_t address, size_t size, const CUmemAccessDesc *access, size_t count)
{
    for (size_t i = 0; access && i < count; i++) {
        if (access[i].flags == CU_MEM_ACCESS_FLAGS_PROT_NONE)
            nt_unmapping(address, size);
    }
}

void nt_peer_access_set(CUcontext peer, bool enabled)
{
    CUcontext current = NULL;
    if (nt_driver_load() && !NT_DRIVER_CALL(cuCtxGetCurrent, &current) && current && peer)
        nt_peers_set(current, peer, enabled);
}

void nt_context_ending(void)
{
    nt_queue_await_empty();
}

void nt_context_ended(CUcontext context)
{
    if (!context)
        return;
    nt_device_retire(context);
    nt_peers_forget(context);
    nt_buffer_remove_context(context);
    nt_kernels_forget();
}

void nt_primary_context_retained(CUcontext context, CUdevice device)
{
    nt_lock();
    if (context)
        nt_map_put(&primary_contexts, device, context);
    nt_unlock();
}

void nt_primary_context_reset(CUdevice device)
{
    nt_lock();
    CUcontext context = nt_map_get(&primary_contexts, device);
    nt_unlock();
    nt_context_ended(context);
}

void nt_primary_context_released(CUdevice device)
{
    unsigned flags;
    int active = 1;
    if (nt_driver_load())
        nt_driver.cuDevicePrimaryCtxGetState(device, &flags, &active);
    if (!active)
        nt_primary_context_reset(device);
}
