#include "tracer/hooks/call.h"

#include <errno.h>

#include "tracer/hooks/resolve.h"
#include "tracer/sources/cupti.h"

NT_THREAD_LOCAL nt_route nt_arrival;
static NT_THREAD_LOCAL unsigned depth;
static NT_THREAD_LOCAL nt_op *owner;

bool nt_call_enter(nt_call *call, const nt_hook *hook)
{
    nt_route route = nt_arrival;
    *call = (nt_call){
        .hook = hook, .caller = route.caller, .outermost = depth == 0, .saved_errno = errno};
    call->real = route.real ? route.real : nt_resolve_for_caller(hook, route.caller);
    if (!call->real) {
        errno = call->saved_errno;
        return false;
    }
    depth++;
    return true;
}

void nt_call_proceed(const nt_call *call)
{
    errno = call->saved_errno;
}

void nt_call_returned(nt_call *call, int status)
{
    call->saved_errno = errno;
    call->status = status;
    if (call->hook->library == NT_DRIVER && nt_driver_is_fatal(status) && nt_tracer_is_running()) {
        nt_devices_fail();
        nt_tracer_stop("%s returned CUDA error %d, after which the GPU does no more work",
                       call->hook->name, status);
    }
}

void nt_call_leave(nt_call *call, int status)
{
    nt_inspection_close(&call->inspection, status == 0);
    if (call->finish)
        call->finish(call, status == 0);
    depth--;
    errno = call->saved_errno;
}

bool nt_call_is_open(void)
{
    return depth > 0;
}

nt_op *nt_calls_belong_to(nt_op *op)
{
    nt_op *previous = owner;
    owner = op;
    return previous;
}

CUstream nt_call_stream(const nt_call *call, CUstream handle)
{
    if (handle)
        return handle;
    return call->hook->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

bool nt_call_stands_alone(const nt_call *call, const char *name)
{
    if (!call->outermost)
        return false;
    nt_cupti_start();
    if (owner)
        nt_op_add_inner(owner, name);
    return !owner;
}

nt_op *nt_call_inspect(nt_call *call, nt_source source, const char *name, CUstream handle)
{
    if (nt_call_stands_alone(call, name))
        nt_inspection_open(&call->inspection, source, name, call->caller,
                           nt_call_stream(call, handle));
    return call->inspection.op;
}

void nt_call_give_up(nt_call *call, const char *why)
{
    nt_op *op = call->inspection.op;
    nt_op_unchecked(op, why);
    op->writes_anywhere = true;
    /* A value that no other op was seen to write is put down to this operand. */
    nt_op_add(op, &(nt_operand){.arg = "memory", .access = NT_WRITE, .inferred = true});
    nt_inspection_before(&call->inspection);
}

void nt_call_unchecked(nt_call *call, nt_source source, CUstream handle, const char *why)
{
    if (nt_call_inspect(call, source, call->hook->name, handle))
        nt_call_give_up(call, why);
}
