/* The entry points that launch kernels, graphs and host functions. */
#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/graph.h"
#include "tests/sim/driver/module.h"
#include "tests/sim/driver/stream.h"

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    launch_announce(__func__, function);
    ENTER_STREAM(stream);
    CUlaunchConfig config = {
        grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, .hStream = stream,
    };
    return launch(&config, function, arguments, extra);
}

/* Blocks run in turn, so the kernel may not wait for the whole grid. */
CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void **arguments)
{
    launch_announce(__func__, function);
    ENTER_STREAM(stream);
    CUlaunchConfig config = {
        grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, .hStream = stream,
    };
    return launch(&config, function, arguments, NULL);
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **arguments,
                          void **extra)
{
    launch_announce(__func__, function);
    REQUIRE(config, CUDA_ERROR_INVALID_VALUE);
    CUlaunchConfig resolved = *config;
    ENTER_STREAM(resolved.hStream);
    return launch(&resolved, function, arguments, extra);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream)
{
    launch_announce(__func__, NULL);
    ENTER_STREAM(stream);
    return graph_launch(executable, stream);
}

CUresult cuGraphUpload(CUgraphExec executable, CUstream stream)
{
    ENTER_STREAM(stream);
    return executable ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

typedef struct {
    CUhostFn function;
    CUstreamCallback callback;
    CUstream stream;
    void *data;
} host_call;

static CUresult run_host_call(void *payload)
{
    const host_call *call = payload;
    if (call->function)
        call->function(call->data);
    else
        call->callback(call->stream, CUDA_SUCCESS, call->data);
    return CUDA_SUCCESS;
}

static CUresult submit_host_call(CUstream stream, host_call call)
{
    REQUIRE(call.function || call.callback, CUDA_ERROR_INVALID_VALUE);
    work *job = work_new(WORK_HOST, "cuLaunchHostFunc", run_host_call, sizeof call);
    *(host_call *)job->payload = call;
    return stream_submit(stream, job);
}

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void *data)
{
    ENTER_STREAM(stream);
    return submit_host_call(stream, (host_call){.function = function, .data = data});
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void *data, unsigned flags)
{
    host_call call = {.callback = callback, .stream = stream, .data = data};
    ENTER_STREAM(stream);
    REQUIRE(flags == 0, CUDA_ERROR_INVALID_VALUE);
    TRY(capture_forbid_on_stream(stream));
    return submit_host_call(stream, call);
}
