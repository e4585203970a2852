/* Queues and computes the operations on vectors. */
#include "tests/sim/blas/cublas/level1.h"

#include <math.h>
#include <string.h>

typedef struct {
    level1_kind kind;
    int64_t length;
    operand x, y, result;
    scalar alpha;
} vector_work;

static bool reduce(const vector_work *job, const double *x, const double *y)
{
    double result = 0;
    for (int64_t i = 0; i < job->length; i++)
        result += x[i] * (job->kind == DOT ? y[i] : x[i]);
    result = job->kind == DOT ? result : sqrt(result);
    return operand_store(job->result, &result, 1, 1, 0);
}

static bool update(const vector_work *job, double *x, const double *y)
{
    double alpha;
    if (!scalar_load(&alpha, job->alpha, 1, 0))
        return false;
    if (job->kind == AXPY && alpha == 0)
        return true;
    for (int64_t i = 0; i < job->length; i++)
        x[i] = job->kind == AXPY ? alpha * x[i] + y[i] : alpha * x[i];
    return operand_store(job->kind == AXPY ? job->y : job->x, x, job->length, 1, 0);
}

static bool reduces(level1_kind kind)
{
    return kind == DOT || kind == NRM2;
}

static bool has_y(level1_kind kind)
{
    return kind == DOT || kind == AXPY;
}

static bool run_vector_work(const void *parameter)
{
    const vector_work *job = parameter;
    double *x = sim_alloc(2 * job->length * sizeof *x), *y = x + job->length;
    bool live = operand_load(x, job->x, job->length, 1, 0) &&
                (!has_y(job->kind) || operand_load(y, job->y, job->length, 1, 0)) &&
                (reduces(job->kind) ? reduce(job, x, y) : update(job, x, y));
    free(x);
    return live;
}

/* A copy to pageable memory, so the host waits for the stream. */
static cublasStatus_t fetch_result(const level1_call *call)
{
    double bytes;
    size_t size = number_size(call->number_type);
    CUresult status =
        legacy_driver.MemcpyDtoHAsync(&bytes, call->handle->result, size, call->handle->stream);
    REQUIRE(status == CUDA_SUCCESS, EXECUTION_FAILED);
    memcpy((void *)call->number, &bytes, size);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t level1(const level1_call *call)
{
    TRY(blas_check_handle(call->handle));
    REQUIRE(call->number, INVALID_VALUE);
    REQUIRE(number_size(call->x.type) && number_size(call->y.type) &&
                number_size(call->number_type),
            NOT_SUPPORTED);
    bool on_device = call->handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
    bool empty = call->length <= 0 || (!has_y(call->kind) && call->x.row_step <= 0);
    vector_work job = {call->kind, empty ? 0 : call->length, call->x, .y = call->y};
    if (reduces(call->kind)) {
        const void *result = on_device ? call->number : (const void *)call->handle->result;
        job.result = operand_vector(result, call->number_type, 1, 1);
    } else if (empty) {
        return CUBLAS_STATUS_SUCCESS;
    } else {
        job.alpha = scalar_at(call->number, call->number_type, on_device);
    }
    TRY(blas_launch(call->name, run_vector_work, &job, sizeof job, call->handle->stream));
    return reduces(call->kind) && !on_device ? fetch_result(call) : CUBLAS_STATUS_SUCCESS;
}
