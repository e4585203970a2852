/* Kernel launches, whose tensors are inferred from the pointers among their arguments. */
#ifndef NT_LAUNCH_H
#define NT_LAUNCH_H

#include "tracer/hooks/call.h"
#include "tracer/sources/kernel.h"

void nt_launch(nt_call *call, CUfunction handle, CUstream stream, void **params, void **extra);

#endif
