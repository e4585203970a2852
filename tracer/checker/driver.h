/* The driver's functions, for the tracer's own use. Calls to them pass no hook. */
#ifndef NT_DRIVER_H
#define NT_DRIVER_H

#include <cuda.h>
#include <stdbool.h>

/* Exported names, spelt out: without its suffix, a name may be an older function. */
#define NT_DRIVER_NEEDS(X)                                                                         \
    X(cuCtxGetCurrent)                                                                             \
    X(cuCtxGetDevice)                                                                              \
    X(cuCtxGetId)                                                                                  \
    X(cuCtxPopCurrent_v2)                                                                          \
    X(cuCtxPushCurrent_v2)                                                                         \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxGetState)                                                                  \
    X(cuEventCreate)                                                                               \
    X(cuEventDestroy_v2)                                                                           \
    X(cuEventRecord)                                                                               \
    X(cuGraphGetNodes)                                                                             \
    X(cuLaunchKernel)                                                                              \
    X(cuMemAlloc_v2)                                                                               \
    X(cuMemHostGetDevicePointer_v2)                                                                \
    X(cuMemHostRegister_v2)                                                                        \
    X(cuMemsetD32Async)                                                                            \
    X(cuMemsetD8Async)                                                                             \
    X(cuModuleGetFunction)                                                                         \
    X(cuModuleLoadData)                                                                            \
    X(cuStreamGetCtx)                                                                              \
    X(cuStreamGetFlags)                                                                            \
    X(cuStreamGetId)                                                                               \
    X(cuStreamIsCapturing)                                                                         \
    X(cuStreamWaitEvent)                                                                           \
    X(cuThreadExchangeStreamCaptureMode)

/* These may be NULL, as most are in drivers older than CUDA 12.4's. */
#define NT_DRIVER_WANTS(X)                                                                         \
    X(cuDeviceGetUuid_v2)                                                                          \
    X(cuFuncGetName)                                                                               \
    X(cuFuncGetParamInfo)                                                                          \
    X(cuKernelGetName)                                                                             \
    X(cuKernelGetParamInfo)                                                                        \
    X(cuMemcpyDtoH_v2)                                                                             \
    X(cuStreamGetCaptureInfo_v3)                                                                   \
    X(cuStreamSynchronize)

#define NT_DRIVER_POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */

typedef struct {
    NT_DRIVER_NEEDS(NT_DRIVER_POINTER)
    NT_DRIVER_WANTS(NT_DRIVER_POINTER)
} nt_driver_functions;

extern nt_driver_functions nt_driver;

/* Fills nt_driver from the driver that the program has loaded. False if there is none yet. */
bool nt_driver_load(void);

/* For a call whose failure has no remedy of its own. If the failure is not one that the program's
 * arguments or state can explain, the tracer stops: it can no longer tell what is safe. */
#define NT_DRIVER_CALL(name, ...) nt_driver_heed(#name, nt_driver.name(__VA_ARGS__))
CUresult nt_driver_heed(const char *name, CUresult status);

/* Whether an error is one after which all work in the context fails. */
bool nt_driver_is_fatal(CUresult status);

/* Allocating and loading are barred while any thread captures a graph, unless bracketed so. */
CUstreamCaptureMode nt_driver_relax_capture(void);
void nt_driver_restore_capture(CUstreamCaptureMode mode);

/* cuMemAlloc, which then spoils no capture. */
CUresult nt_driver_allocate(CUdeviceptr *memory, size_t bytes);

#endif
