/* Makes the entry points and the table from the rows in the .def files.
 *
 * A row is HOOK(library, symbol, name, version, per_thread, (parameters), (arguments), before,
 * after). `before` and `after` are expressions over the parameters and `call`; `after` runs only if
 * the real call succeeded. An entry point takes the vendor's name, so the compiler holds its
 * signature to the vendor's header. */
#define CUDA_ENABLE_DEPRECATED /* a program may still call them */

#include "tracer/hooks/hook.h"

#include <cublasLt.h>
#include <cuda.h>

#include "tracer/hooks/lookup.h"
#include "tracer/sources/blas.h"
#include "tracer/sources/code.h"
#include "tracer/sources/copy.h"
#include "tracer/sources/cupti.h"
#include "tracer/sources/cupti_abi.h"
#include "tracer/sources/graph.h"
#include "tracer/sources/launch.h"
#include "tracer/sources/memory.h"
#include "tracer/sources/nccl.h"
#include "tracer/sources/sync.h"
#include "tracer/sources/tensor_map.h"

#define NOTHING ((void)0)

#define NT_DRIVER_STATUS    CUresult
#define NT_CUBLAS_STATUS    cublasStatus_t
#define NT_CUBLAS_LT_STATUS cublasStatus_t
#define NT_CUPTI_STATUS     int
#define NT_NCCL_STATUS      nt_nccl_code

/* For a caller that found our export although the library is not there. */
#define NT_DRIVER_ABSENT    CUDA_ERROR_NOT_INITIALIZED
#define NT_CUBLAS_ABSENT    CUBLAS_STATUS_NOT_INITIALIZED
#define NT_CUBLAS_LT_ABSENT CUBLAS_STATUS_NOT_INITIALIZED
#define NT_CUPTI_ABSENT     NT_CUPTI_UNKNOWN_ERROR
#define NT_NCCL_ABSENT      NT_NCCL_SYSTEM_ERROR

/* NOLINTBEGIN(bugprone-macro-parentheses) */

#define BODY(library, symbol, parameters, arguments, before, after)                                \
    static library##_STATUS symbol##_body parameters                                               \
    {                                                                                              \
        nt_call call[1];                                                                           \
        if (!nt_call_enter(call, &symbol##_hook))                                                  \
            return library##_ABSENT;                                                               \
        before;                                                                                    \
        nt_call_proceed(call);                                                                     \
        library##_STATUS status = ((__typeof__(symbol##_body) *)call->real)arguments;              \
        nt_call_returned(call, status);                                                            \
        if (status == 0)                                                                           \
            after;                                                                                 \
        nt_call_leave(call, status);                                                               \
        return status;                                                                             \
    }

#define ENTRY(library, entry, symbol, real, parameters, arguments)                                 \
    library##_STATUS entry parameters                                                              \
    {                                                                                              \
        nt_arrival = (nt_route){__builtin_return_address(0), real};                                \
        return symbol##_body arguments;                                                            \
    }

#define WRAPPER(library, symbol, binding, parameters, arguments)                                   \
    static ENTRY(library, symbol##_##binding, symbol, symbol##_bound[binding], parameters,         \
                 arguments)

#define HOOK(library, symbol, name, version, per_thread, parameters, arguments, before, after)     \
    static const nt_hook symbol##_hook;                                                            \
    static void *_Atomic symbol##_bound[NT_BINDINGS];                                              \
    __attribute__((noinline)) BODY(library, symbol, parameters, arguments, before, after)          \
        NT_EXPORT ENTRY(library, symbol, symbol, NULL, parameters, arguments)                      \
            WRAPPER(library, symbol, 0, parameters, arguments)                                     \
                WRAPPER(library, symbol, 1, parameters, arguments)                                 \
                    WRAPPER(library, symbol, 2, parameters, arguments)                             \
                        WRAPPER(library, symbol, 3, parameters,                                    \
                                arguments) static const nt_hook symbol##_hook = {                  \
                            #symbol,                                                               \
                            name,                                                                  \
                            library,                                                               \
                            version,                                                               \
                            per_thread,                                                            \
                            symbol,                                                                \
                            {symbol##_0, symbol##_1, symbol##_2, symbol##_3},                      \
                            symbol##_bound};

#include "tracer/hooks/blas.def"
#include "tracer/hooks/cupti.def"
#include "tracer/hooks/driver.def"
#include "tracer/hooks/nccl.def"

#undef HOOK
#define HOOK(library, symbol, ...) &symbol##_hook,

/* NOLINTEND(bugprone-macro-parentheses) */

const nt_hook *const nt_hooks[] = {
#include "tracer/hooks/blas.def"
#include "tracer/hooks/cupti.def"
#include "tracer/hooks/driver.def"
#include "tracer/hooks/nccl.def"
    NULL,
};
