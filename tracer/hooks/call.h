/* One call that the program makes through a hook. */
#ifndef NT_CALL_H
#define NT_CALL_H

#include "tracer/checker/inspection.h"
#include "tracer/core/tracer.h"
#include "tracer/hooks/hook.h"

typedef struct nt_call {
    const nt_hook *hook;
    const void *caller; /* the return address */
    void *real;

    /* Not made from inside another hooked call, which would own it. */
    bool outermost;

    int saved_errno;
    int status; /* of the real call, once that has returned */
    nt_inspection inspection;

    /* A source may set this, to be called last however the real call went, and keep these for it.
     */
    void (*finish)(struct nt_call *call, bool succeeded);
    void *state, *result;
} nt_call;

/* How the call arrived. An entry point sets this just before it jumps to the hook's body. */
typedef struct {
    const void *caller;
    void *real; /* NULL by the exported symbol */
} nt_route;

extern NT_THREAD_LOCAL nt_route nt_arrival;

/* A hook's body runs these in order, with the real call between the middle two. The first is
 * false if there is no real function; the rest are then skipped. */
bool nt_call_enter(nt_call *call, const nt_hook *hook);
void nt_call_proceed(const nt_call *call);
void nt_call_returned(nt_call *call, int status);
void nt_call_leave(nt_call *call, int status);

/* Whether this thread is inside a hooked call. */
bool nt_call_is_open(void);

/* Lists this thread's calls under `op`, which may be NULL, instead of checking them. Returns the op
 * that they were listed under until now. */
nt_op *nt_calls_belong_to(nt_op *op);

/* Whether the call is an op of its own. If it belongs to another op, it is listed there. */
bool nt_call_stands_alone(const nt_call *call, const char *name);

/* The stream that a handle means in this call, never 0. */
CUstream nt_call_stream(const nt_call *call, CUstream handle);

/* Opens the call's inspection, and returns the op to describe. NULL if there is none. */
nt_op *nt_call_inspect(nt_call *call, nt_source source, const char *name, CUstream handle);

/* Records a call that may write any memory and cannot be looked into. The first is for one whose
 * inspection is open. */
void nt_call_give_up(nt_call *call, const char *why);
void nt_call_unchecked(nt_call *call, nt_source source, CUstream handle, const char *why);

#endif
