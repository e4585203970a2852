#include "tracer/sources/memory.h"

#include "tracer/base/map.h"
#include "tracer/core/lock.h"
#include "tracer/recorder/queue.h"
#include "tracer/sources/kernel.h"

static nt_map primary_contexts; /* by device */

void nt_allocated(uint64_t address, size_t size, nt_memory memory)
{
    CUcontext context = NULL;
    if (nt_driver_load() && nt_driver.cuCtxGetCurrent(&context) == CUDA_SUCCESS)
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
        nt_driver.cuCtxGetCurrent(&context);
    else
        context = nt_stream_context(stream);
    nt_buffer_add((nt_span){address, address + size},
                  capturing ? NT_MEMORY_OF_GRAPH : NT_MEMORY_POOLED, context, stream);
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
