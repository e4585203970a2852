/* Launches, and the lookup of driver functions. */
#include "tests/sim/runtime/runtime.h"

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __cudaLaunchKernel   __cudaLaunchKernel_ptsz
#define DEFAULT_LOOKUP_FLAGS cudaEnablePerThreadDefaultStream
#else
#define DEFAULT_LOOKUP_FLAGS cudaEnableLegacyStream
#endif

/* The driver takes either kind of handle. Between them the two runtimes pass it both. */
static cudaError_t find_launchable(CUfunction *function, const void *host)
{
    if (CUDART_VERSION >= 13000)
        return registry_kernel((CUkernel *)function, host);
    return registry_function(function, host);
}

static cudaError_t launch_status(CUresult status)
{
    return note_status(status == CUDA_ERROR_INVALID_VALUE ? cudaErrorInvalidConfiguration
                                                          : (cudaError_t)status);
}

cudaError_t cudaLaunchKernel(const void *host, dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes, cudaStream_t stream)
{
    CUfunction function;
    TRY(find_launchable(&function, host));
    return launch_status(driver.LaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y,
                                             block.z, shared_bytes, stream, arguments, NULL));
}

cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream)
{
    return cudaLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

cudaError_t cudaLaunchCooperativeKernel(const void *host, dim3 grid, dim3 block, void **arguments,
                                        size_t shared_bytes, cudaStream_t stream)
{
    CUfunction function;
    TRY(find_launchable(&function, host));
    return launch_status(driver.LaunchCooperativeKernel(function, grid.x, grid.y, grid.z, block.x,
                                                        block.y, block.z, shared_bytes, stream,
                                                        arguments));
}

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *config, const void *host,
                                void **arguments)
{
    CUfunction function;
    TRY(find_launchable(&function, host));
    dim3 grid = config->gridDim, block = config->blockDim;
    CUlaunchConfig translated = {
        grid.x,
        grid.y,
        grid.z,
        block.x,
        block.y,
        block.z,
        .sharedMemBytes = config->dynamicSmemBytes,
        .hStream = config->stream,
        .attrs = (CUlaunchAttribute *)config->attrs,
        .numAttrs = config->numAttrs,
    };
    return launch_status(driver.LaunchKernelEx(&translated, function, arguments, NULL));
}

FORWARD(cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t function, void *data),
        LaunchHostFunc(stream, function, data))
FORWARD(cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream),
        GraphLaunch(executable, stream))
FORWARD(cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream),
        GraphUpload(executable, stream))

cudaError_t cudaGetDriverEntryPointByVersion(const char *name, void **function, unsigned version,
                                             unsigned long long flags,
                                             enum cudaDriverEntryPointQueryResult *outcome)
{
    TRY(link_start());
    return note_status(driver.GetProcAddress(name, function, (int)version,
                                             flags ? flags : DEFAULT_LOOKUP_FLAGS,
                                             (CUdriverProcAddressQueryResult *)outcome));
}

cudaError_t cudaGetDriverEntryPoint(const char *name, void **function, unsigned long long flags,
                                    enum cudaDriverEntryPointQueryResult *outcome)
{
    return cudaGetDriverEntryPointByVersion(name, function, CUDART_VERSION, flags, outcome);
}
