/* Checks the arguments of gemm and gemv, and queues the product. */
#include "tests/sim/blas/cublas/gemm.h"

#include "tests/sim/blas/matmul.h"

#define TENSOR_CORE_TILE 16

static bool holds_rows(operand stored, int64_t rows)
{
    return stored.column_step >= (rows > 1 ? rows : 1);
}

static operand applied(cublasOperation_t operation, operand stored)
{
    return operation == CUBLAS_OP_N ? stored : operand_transposed(stored);
}

static cublasStatus_t check_gemm(const gemm_call *call)
{
    TRY(blas_check_handle(call->handle));
    REQUIRE(call->transa <= CUBLAS_OP_C && call->transb <= CUBLAS_OP_C, INVALID_VALUE);
    REQUIRE(holds_rows(call->a, call->transa == CUBLAS_OP_N ? call->m : call->k), INVALID_VALUE);
    REQUIRE(holds_rows(call->b, call->transb == CUBLAS_OP_N ? call->k : call->n), INVALID_VALUE);
    REQUIRE(holds_rows(call->c, call->m), INVALID_VALUE);
    REQUIRE(call->alpha && call->beta, INVALID_VALUE);
    REQUIRE(call->a.type == call->b.type || number_size(call->a.type) == 1, NOT_SUPPORTED);
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t launch(const gemm_call *call, int64_t m, int64_t n, int64_t k)
{
    cudaDataType scale_type = matmul_scale_type(call->compute);
    bool on_device = call->handle->pointer_mode == CUBLAS_POINTER_MODE_DEVICE;
    matmul product = {
        .m = m,
        .n = n,
        .k = k,
        .batches = call->batches,
        .a = applied(call->transa, call->a),
        .b = applied(call->transb, call->b),
        .c = call->c,
        .d = call->c,
        .alpha = scalar_at(call->alpha, scale_type, on_device),
        .beta = scalar_at(call->beta, scale_type, on_device),
        .compute = call->compute,
    };
    return matmul_launch(call->name, &product, call->handle->stream);
}

cublasStatus_t gemm(const gemm_call *call)
{
    TRY(check_gemm(call));
    return launch(call, call->m, call->n, call->k);
}

cublasStatus_t gemv(const gemm_call *call)
{
    TRY(blas_check_handle(call->handle));
    REQUIRE(call->transa <= CUBLAS_OP_C && holds_rows(call->a, call->m), INVALID_VALUE);
    REQUIRE(call->alpha && call->beta && call->b.row_step && call->c.row_step, INVALID_VALUE);
    if (!call->m || !call->n)
        return CUBLAS_STATUS_SUCCESS;
    return call->transa == CUBLAS_OP_N ? launch(call, call->m, 1, call->n)
                                       : launch(call, call->n, 1, call->m);
}

static cublasStatus_t describe(cublasLtMatrixLayout_t layout, operand stored,
                               cublasOperation_t operation, int64_t rows, int64_t columns)
{
    bool plain = operation == CUBLAS_OP_N;
    return cublasLtMatrixLayoutInit(layout, stored.type, plain ? rows : columns,
                                    plain ? columns : rows, stored.column_step);
}

static cublasStatus_t gemm_through_lt(const gemm_call *call)
{
    cublasLtMatmulDescOpaque_t operation;
    cublasLtMatrixLayoutOpaque_t a, b, c;
    TRY(cublasLtMatmulDescInit(&operation, call->compute, matmul_scale_type(call->compute)));
    TRY(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSA, &call->transa,
                                       sizeof call->transa));
    TRY(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_TRANSB, &call->transb,
                                       sizeof call->transb));
    TRY(cublasLtMatmulDescSetAttribute(&operation, CUBLASLT_MATMUL_DESC_POINTER_MODE,
                                       &call->handle->pointer_mode, sizeof(cublasPointerMode_t)));
    TRY(describe(&a, call->a, call->transa, call->m, call->k));
    TRY(describe(&b, call->b, call->transb, call->k, call->n));
    TRY(describe(&c, call->c, CUBLAS_OP_N, call->m, call->n));
    cublasLtMatmulAlgo_t algorithm = {{ALGORITHM_HAS_NAME, (uintptr_t)call->name}};
    void *result = (void *)call->c.address;
    return cublasLtMatmul((cublasLtHandle_t)call->handle, &operation, call->alpha,
                          (void *)call->a.address, &a, (void *)call->b.address, &b, call->beta,
                          result, &c, result, &c, &algorithm, NULL, 0, call->handle->stream);
}

static bool is_whole_tiles(int64_t size)
{
    return size > 0 && size % TENSOR_CORE_TILE == 0;
}

cublasStatus_t gemm_ex(const gemm_call *call)
{
    TRY(check_gemm(call));
    if (is_whole_tiles(call->m) && is_whole_tiles(call->n) && is_whole_tiles(call->k))
        return gemm_through_lt(call);
    return launch(call, call->m, call->n, call->k);
}
