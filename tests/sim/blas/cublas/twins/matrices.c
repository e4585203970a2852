/* The entry points of gemm and gemv. */
#include "tests/sim/blas/cublas/gemm.h"
#include "tests/sim/blas/cublas/twins/width.h"

static operand strided(const void *pointer, cudaDataType type, dim ld, long long stride)
{
    operand matrices = operand_matrix(pointer, type, ld);
    matrices.batch_step = stride;
    return matrices;
}

static operand listed(const void *pointers, cudaDataType type, dim ld)
{
    operand matrices = operand_matrix(pointers, type, ld);
    matrices.is_pointer_array = true;
    return matrices;
}

/* Every gemm begins with the same parameters, and names its operands alike. */
#define SHAPE                                                                                      \
    cublasHandle_t handle, cublasOperation_t transa, cublasOperation_t transb, dim m, dim n, dim k
#define CALL(batches, a, b, c, compute)                                                            \
    (&(gemm_call){__func__, handle, transa, transb, m, n, k, batches, alpha, beta, a, b, c,        \
                  compute})

#define SINGLE(a_type, b_type, c_type, compute)                                                    \
    CALL(1, operand_matrix(a, a_type, lda), operand_matrix(b, b_type, ldb),                        \
         operand_matrix(c, c_type, ldc), compute)
#define LISTED(a_type, b_type, c_type, compute)                                                    \
    CALL(batches, listed(a, a_type, lda), listed(b, b_type, ldb), listed(c, c_type, ldc), compute)
#define STRIDED(a_type, b_type, c_type, compute)                                                   \
    CALL(batches, strided(a, a_type, lda, a_stride), strided(b, b_type, ldb, b_stride),            \
         strided(c, c_type, ldc, c_stride), compute)

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define TYPED_GEMMS(plain_name, letter, T, type, compute)                                          \
    cublasStatus_t API(plain_name)(SHAPE, const T *alpha, const T *a, dim lda, const T *b,         \
                                   dim ldb, const T *beta, T *c, dim ldc)                          \
    {                                                                                              \
        return gemm(SINGLE(type, type, type, compute));                                            \
    }                                                                                              \
    cublasStatus_t API(letter##gemmBatched)(SHAPE, const T *alpha, const T *const a[], dim lda,    \
                                            const T *const b[], dim ldb, const T *beta,            \
                                            T *const c[], dim ldc, dim batches)                    \
    {                                                                                              \
        return gemm(LISTED(type, type, type, compute));                                            \
    }                                                                                              \
    cublasStatus_t API(letter##gemmStridedBatched)(                                                \
        SHAPE, const T *alpha, const T *a, dim lda, long long a_stride, const T *b, dim ldb,       \
        long long b_stride, const T *beta, T *c, dim ldc, long long c_stride, dim batches)         \
    {                                                                                              \
        return gemm(STRIDED(type, type, type, compute));                                           \
    }

#define TYPED_GEMV(name, T, type, compute)                                                         \
    cublasStatus_t API(name)(cublasHandle_t handle, cublasOperation_t transa, dim m, dim n,        \
                             const T *alpha, const T *a, dim lda, const T *x, dim incx,            \
                             const T *beta, T *y, dim incy)                                        \
    {                                                                                              \
        const cublasOperation_t transb = CUBLAS_OP_N;                                              \
        const dim k = 0, x_length = transa == CUBLAS_OP_N ? n : m;                                 \
        const dim y_length = transa == CUBLAS_OP_N ? m : n;                                        \
        return gemv(CALL(1, operand_matrix(a, type, lda), operand_vector(x, type, x_length, incx), \
                         operand_vector(y, type, y_length, incy), compute));                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TYPED_GEMMS(Sgemm_v2, S, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
TYPED_GEMMS(Dgemm_v2, D, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
TYPED_GEMMS(Hgemm, H, void, CUDA_R_16F, CUBLAS_COMPUTE_16F)
TYPED_GEMV(Sgemv_v2, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
TYPED_GEMV(Dgemv_v2, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)

cublasStatus_t API(SgemmEx)(SHAPE, const float *alpha, const void *a, cudaDataType a_type, dim lda,
                            const void *b, cudaDataType b_type, dim ldb, const float *beta, void *c,
                            cudaDataType c_type, dim ldc)
{
    return gemm(SINGLE(a_type, b_type, c_type, CUBLAS_COMPUTE_32F));
}

cublasStatus_t API(GemmEx)(SHAPE, const void *alpha, const void *a, cudaDataType a_type, dim lda,
                           const void *b, cudaDataType b_type, dim ldb, const void *beta, void *c,
                           cudaDataType c_type, dim ldc, cublasComputeType_t compute,
                           cublasGemmAlgo_t algorithm)
{
    (void)algorithm;
    return gemm_ex(SINGLE(a_type, b_type, c_type, compute));
}

cublasStatus_t API(GemmBatchedEx)(SHAPE, const void *alpha, const void *const a[],
                                  cudaDataType a_type, dim lda, const void *const b[],
                                  cudaDataType b_type, dim ldb, const void *beta, void *const c[],
                                  cudaDataType c_type, dim ldc, dim batches,
                                  cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
{
    (void)algorithm;
    return gemm(LISTED(a_type, b_type, c_type, compute));
}

cublasStatus_t API(GemmStridedBatchedEx)(SHAPE, const void *alpha, const void *a,
                                         cudaDataType a_type, dim lda, long long a_stride,
                                         const void *b, cudaDataType b_type, dim ldb,
                                         long long b_stride, const void *beta, void *c,
                                         cudaDataType c_type, dim ldc, long long c_stride,
                                         dim batches, cublasComputeType_t compute,
                                         cublasGemmAlgo_t algorithm)
{
    (void)algorithm;
    return gemm(STRIDED(a_type, b_type, c_type, compute));
}
