/* Checks a launch, copies its arguments, and later hands it to the interpreter. */
#include <string.h>

#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/module.h"
#include "tests/sim/driver/stream.h"

typedef struct {
    CUfunction function;
    ptx_launch shape;
    _Alignas(max_align_t) uint8_t parameters[];
} queued_launch;

static CUresult error_for(ptx_status status)
{
    switch (status) {
    case PTX_ILLEGAL_ADDRESS:
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    case PTX_MISALIGNED:
        return CUDA_ERROR_MISALIGNED_ADDRESS;
    case PTX_ASSERT:
        return CUDA_ERROR_ASSERT;
    case PTX_UNSUPPORTED:
        return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    default:
        return CUDA_ERROR_LAUNCH_FAILED;
    }
}

static CUresult run_ptx(void *payload)
{
    queued_launch *queued = payload;
    CUfunction function = queued->function;
    if (function_check(function) != CUDA_SUCCESS) {
        sim_say("%s ran after its module was unloaded", function->name);
        return CUDA_ERROR_LAUNCH_FAILED;
    }
    ptx_counters counters = {0};
    queued->shape.seed = queue_seed_of_run(function->runs++);
    ptx_status status = ptx_run(function->code, &queued->shape, &counters);
    counts_add(COUNT_BYTES_READ, function->name, counters.global_bytes_read);
    counts_add(COUNT_BYTES_WRITTEN, function->name, counters.global_bytes_written);
    counts_add(COUNT_INSTRUCTIONS, function->name, counters.instructions);
    if (status == PTX_OK)
        return CUDA_SUCCESS;
    sim_say("error %d: %s", error_for(status), ptx_last_error());
    return error_for(status);
}

static CUresult run_native(void *payload)
{
    const queued_launch *queued = payload;
    if (queued->function->body(queued->parameters))
        return CUDA_SUCCESS;
    sim_say("error %d: illegal address in %s", CUDA_ERROR_ILLEGAL_ADDRESS, queued->function->name);
    return CUDA_ERROR_ILLEGAL_ADDRESS;
}

/* A CUkernel serves any stream. A CUfunction needs its context to be the stream's, and current. */
static CUresult resolve(CUfunction *function, CUstream stream)
{
    if (kernel_check((CUkernel)*function) == CUDA_SUCCESS) {
        *function = ((CUkernel)*function)->function;
        return CUDA_SUCCESS;
    }
    TRY(function_check(*function));
    TRY(context_check(context_current()));
    REQUIRE(context_current() == stream->context, CUDA_ERROR_INVALID_HANDLE);
    CUcontext owner = (*function)->module ? (*function)->module->context : NULL;
    return !owner || owner == stream->context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

static CUresult check_shape(const ptx_launch *shape, CUfunction function)
{
    for (int axis = 0; axis < 3; axis++) {
        uint32_t max_grid = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X + axis);
        uint32_t max_block = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X + axis);
        REQUIRE(shape->grid[axis] && shape->grid[axis] <= max_grid, CUDA_ERROR_INVALID_VALUE);
        REQUIRE(shape->block[axis] && shape->block[axis] <= max_block, CUDA_ERROR_INVALID_VALUE);
    }
    uint32_t threads = shape->block[0] * shape->block[1] * shape->block[2];
    REQUIRE(threads <= function->signature.max_threads, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(shape->dynamic_shared_bytes <= (uint32_t)function->max_dynamic_shared_bytes,
            CUDA_ERROR_INVALID_VALUE);
    return CUDA_SUCCESS;
}

static CUresult unpack_extra(uint8_t *parameters, const ptx_signature *signature, void **extra)
{
    const void *buffer = NULL;
    const size_t *size = NULL;
    for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            buffer = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE)
            size = extra[1];
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    REQUIRE(buffer && size && *size >= signature->param_bytes, CUDA_ERROR_INVALID_VALUE);
    memcpy(parameters, buffer, signature->param_bytes);
    return CUDA_SUCCESS;
}

static CUresult pack(uint8_t *parameters, const ptx_signature *signature, void **arguments,
                     void **extra)
{
    REQUIRE(!arguments || !extra, CUDA_ERROR_INVALID_VALUE);
    if (!signature->param_count)
        return CUDA_SUCCESS;
    if (extra)
        return unpack_extra(parameters, signature, extra);
    REQUIRE(arguments, CUDA_ERROR_INVALID_VALUE);
    for (uint32_t i = 0; i < signature->param_count; i++)
        memcpy(parameters + signature->params[i].offset, arguments[i], signature->params[i].size);
    return CUDA_SUCCESS;
}

CUresult launch_prepare(work **result, const CUlaunchConfig *config, CUfunction function,
                        void **arguments, void **extra)
{
    ptx_launch shape = {
        .grid = {config->gridDimX, config->gridDimY, config->gridDimZ},
        .block = {config->blockDimX, config->blockDimY, config->blockDimZ},
        .dynamic_shared_bytes = config->sharedMemBytes,
    };
    TRY(resolve(&function, config->hStream));
    TRY(check_shape(&shape, function));

    size_t size = sizeof(queued_launch) + function->signature.param_bytes;
    work *job = function->body ? work_new(WORK_BLAS, function->name, run_native, size)
                               : work_new(WORK_KERNEL, function->name, run_ptx, size);
    queued_launch *queued = (queued_launch *)job->payload;
    shape.params = queued->parameters;
    *queued = (queued_launch){function, shape};
    CUresult status = pack(queued->parameters, &function->signature, arguments, extra);
    if (status == CUDA_SUCCESS)
        *result = job;
    else
        work_release(job);
    return status;
}

CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
{
    work *job;
    TRY(launch_prepare(&job, config, function, arguments, extra));
    return stream_submit(config->hStream, job);
}
