#include "tracer/sources/blas.h"

#include "tracer/hooks/resolve.h"
#include "tracer/sources/blas_operands.h"

/* Opens the call's op, and says whether the handle takes its scalars from device memory. Both that
 * and the stream may change between any two calls. */
static nt_op *open_op(nt_call *call, cublasHandle_t handle, bool *scalars_on_device)
{
    if (!call->outermost || !handle || !nt_tracer_admits_op())
        return NULL;
    __typeof__(cublasGetStream_v2) *get_stream =
        nt_resolve_sibling(call->real, "cublasGetStream_v2");
    __typeof__(cublasGetPointerMode_v2) *get_mode =
        nt_resolve_sibling(call->real, "cublasGetPointerMode_v2");

    cudaStream_t stream;
    cublasPointerMode_t mode;
    if (!get_stream || !get_mode || get_stream(handle, &stream) || get_mode(handle, &mode)) {
        nt_call_unchecked(call, NT_SOURCE_CUBLAS, NULL, "its handle could not be read");
        return NULL;
    }
    *scalars_on_device = mode == CUBLAS_POINTER_MODE_DEVICE;
    return nt_call_inspect(call, NT_SOURCE_CUBLAS, call->hook->name, stream);
}

static nt_blas_shape stored_shape(const nt_gemm *gemm, cublasOperation_t trans, int64_t rows,
                                  int64_t columns)
{
    bool turned = trans != CUBLAS_OP_N;
    return (nt_blas_shape){turned ? columns : rows, turned ? rows : columns, gemm->batching,
                           gemm->count};
}

void nt_blas_gemm(nt_call *call, const nt_gemm *gemm)
{
    bool on_device;
    nt_op *op = open_op(call, gemm->handle, &on_device);
    if (!op)
        return;
    /* With nothing to compute, cuBLAS reads none of its pointers. */
    if (gemm->m > 0 && gemm->n > 0 && gemm->count > 0) {
        cudaDataType scale = nt_blas_add_compute(op, gemm->compute);
        nt_blas_factor alpha = nt_blas_add_factor(op, "alpha", gemm->alpha, scale, on_device);
        nt_blas_factor beta = nt_blas_add_factor(op, "beta", gemm->beta, scale, on_device);
        nt_op_add_number(op, "k", (double)gemm->k);
        nt_blas_add_matrix(op, "A", NT_READ, gemm->a,
                           stored_shape(gemm, gemm->trans_a, gemm->m, gemm->k), alpha);
        nt_blas_add_matrix(op, "B", NT_READ, gemm->b,
                           stored_shape(gemm, gemm->trans_b, gemm->k, gemm->n), alpha);
        nt_blas_add_matrix(op, "C", NT_UPDATE, gemm->c,
                           stored_shape(gemm, CUBLAS_OP_N, gemm->m, gemm->n), beta);
    }
    /* cuBLAS may refuse such a call without following its pointers, so neither may a check. */
    if (gemm->batching == NT_BATCH_POINTERS && (op->why_unchecked || gemm->k < 0))
        op->operands.count = 0;
    nt_inspection_before(&call->inspection);
}

void nt_blas_gemv(nt_call *call, const nt_gemv *gemv)
{
    bool on_device;
    nt_op *op = open_op(call, gemv->handle, &on_device);
    if (!op)
        return;
    if (gemv->m > 0 && gemv->n > 0) {
        bool turned = gemv->trans != CUBLAS_OP_N;
        int64_t k = turned ? gemv->m : gemv->n;
        cudaDataType scale = gemv->a.type;
        nt_blas_factor alpha = nt_blas_add_factor(op, "alpha", gemv->alpha, scale, on_device);
        nt_blas_factor beta = nt_blas_add_factor(op, "beta", gemv->beta, scale, on_device);
        nt_op_add_number(op, "k", (double)k);
        nt_blas_add_matrix(op, "A", NT_READ, gemv->a,
                           (nt_blas_shape){.rows = gemv->m, .columns = gemv->n}, alpha);
        nt_blas_add_vector(op, "x", NT_READ, gemv->x, k, alpha);
        nt_blas_add_vector(op, "y", NT_UPDATE, gemv->y, turned ? gemv->n : gemv->m, beta);
    }
    nt_inspection_before(&call->inspection);
}

/* A result on the host is there when the call returns, and is thereby read back. */
static void finish_reduction(nt_call *call, int64_t n, nt_blas_vector result, bool on_device)
{
    nt_op *op = call->inspection.op;
    size_t place = op->operands.count;
    nt_op_add_number(op, "k", (double)n);
    nt_blas_add_vector(op, "result", NT_WRITE, result, result.data != NULL, NT_NO_FACTOR);
    if (!on_device && op->operands.count > place) {
        op->operands.items[place].on_host = true;
        op->operands.items[place].read_back = true;
    }
    nt_inspection_before(&call->inspection);
}

void nt_blas_dot(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector x,
                 nt_blas_vector y, nt_blas_vector result)
{
    bool on_device;
    nt_op *op = open_op(call, handle, &on_device);
    if (!op)
        return;
    nt_blas_add_vector(op, "x", NT_READ, x, n, NT_NO_FACTOR);
    nt_blas_add_vector(op, "y", NT_READ, y, n, NT_NO_FACTOR);
    finish_reduction(call, n, result, on_device);
}

/* nrm2 and scal do nothing unless the increment is positive. */
static int64_t forward_length(nt_blas_vector x, int64_t n)
{
    return x.increment > 0 ? n : 0;
}

void nt_blas_nrm2(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector x,
                  nt_blas_vector result)
{
    bool on_device;
    nt_op *op = open_op(call, handle, &on_device);
    if (!op)
        return;
    nt_blas_add_vector(op, "x", NT_READ, x, forward_length(x, n), NT_NO_FACTOR);
    finish_reduction(call, n, result, on_device);
}

void nt_blas_axpy(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector alpha,
                  nt_blas_vector x, nt_blas_vector y)
{
    bool on_device;
    nt_op *op = open_op(call, handle, &on_device);
    if (!op)
        return;
    if (n > 0)
        nt_blas_add_factor(op, "alpha", alpha.data, alpha.type, on_device);
    nt_blas_add_vector(op, "x", NT_READ, x, n, NT_NO_FACTOR);
    nt_blas_add_vector(op, "y", NT_UPDATE, y, n, NT_NO_FACTOR);
    nt_inspection_before(&call->inspection);
}

void nt_blas_scal(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector alpha,
                  nt_blas_vector x)
{
    bool on_device;
    nt_op *op = open_op(call, handle, &on_device);
    if (!op)
        return;
    if (n > 0)
        nt_blas_add_factor(op, "alpha", alpha.data, alpha.type, on_device);
    nt_blas_add_vector(op, "x", NT_UPDATE, x, forward_length(x, n), NT_NO_FACTOR);
    nt_inspection_before(&call->inspection);
}
