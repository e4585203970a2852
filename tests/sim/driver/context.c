/* Contexts: primary and created ones, and each thread's stack of them. */
#include "tests/sim/driver/context.h"

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

static struct CUctx_st primaries[MAX_DEVICES];
static _Thread_local CUcontext stack[32];
static _Thread_local size_t depth;

CUcontext context_current(void)
{
    return depth ? stack[depth - 1] : NULL;
}

static CUresult check_alive(CUcontext context)
{
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    return context->id ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_check(CUcontext context)
{
    TRY(check_alive(context));
    return context->sticky_error;
}

static void activate(CUcontext context, CUdevice device)
{
    static uint64_t last_id;
    context->id = ++last_id;
    context->peers = 0;
    context->device = device;
    context->sticky_error = CUDA_SUCCESS;
    context->legacy_stream = stream_new(context, CU_STREAM_DEFAULT);
}

static void deactivate(CUcontext context)
{
    if (!context->id)
        return;
    queue_wait_for_context(context);
    memory_release_context(context);
    context->id = 0;
}

static CUresult push(CUcontext context)
{
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    REQUIRE(depth < COUNT_OF(stack), CUDA_ERROR_OUT_OF_MEMORY);
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    *context = &primaries[device];
    if (!primaries[device].id)
        activate(*context, device);
    primaries[device].retains++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    REQUIRE(primaries[device].retains, CUDA_ERROR_INVALID_CONTEXT);
    if (--primaries[device].retains == 0)
        deactivate(&primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    deactivate(&primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER();
    TRY(device_check(device));
    *flags = primaries[device].flags;
    *active = primaries[device].id != 0;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned flags)
{
    ENTER();
    TRY(device_check(device));
    primaries[device].flags = flags;
    return CUDA_SUCCESS;
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    *context = sim_alloc(sizeof **context);
    (*context)->flags = flags;
    activate(*context, device);
    return push(*context);
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *options, unsigned flags,
                        CUdevice device)
{
    REQUIRE(!options || !options->execAffinityParams, CUDA_ERROR_UNSUPPORTED_EXEC_AFFINITY);
    return cuCtxCreate_v2(context, flags, device);
}

CUresult cuCtxDestroy(CUcontext context)
{
    ENTER();
    TRY(check_alive(context));
    REQUIRE(context != &primaries[context->device], CUDA_ERROR_INVALID_CONTEXT);
    deactivate(context);
    if (context == context_current())
        depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    ENTER();
    *context = context_current();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER();
    if (depth)
        depth--;
    return context ? push(context) : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context)
{
    ENTER();
    return push(context);
}

CUresult cuCtxPopCurrent(CUcontext *context)
{
    ENTER();
    REQUIRE(depth, CUDA_ERROR_INVALID_CONTEXT);
    if (context)
        *context = context_current();
    depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id)
{
    ENTER();
    context = context ? context : context_current();
    TRY(check_alive(context));
    *id = context->id;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetApiVersion(CUcontext context, unsigned *version)
{
    ENTER();
    TRY(check_alive(context ? context : context_current()));
    *version = 3020;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice_v2(CUdevice *device, CUcontext context)
{
    ENTER();
    context = context ? context : context_current();
    REQUIRE(context, CUDA_ERROR_INVALID_CONTEXT);
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    return cuCtxGetDevice_v2(device, NULL);
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    ENTER();
    context = context ? context : context_current();
    TRY(context_check(context));
    TRY(capture_forbid_in_context(context));
    return queue_wait_for_context(context);
}

CUresult cuCtxSynchronize(void)
{
    return cuCtxSynchronize_v2(NULL);
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER_CONTEXT();
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return CUDA_SUCCESS;
}

CUresult cuCtxEnablePeerAccess(CUcontext peer, unsigned flags)
{
    ENTER_CONTEXT();
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    TRY(check_alive(peer));
    unsigned *peers = &context_current()->peers;
    REQUIRE(!(*peers & 1U << peer->device), CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED);
    *peers |= 1U << peer->device;
    return CUDA_SUCCESS;
}
