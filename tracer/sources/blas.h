/* cuBLAS and cuBLASLt calls, whose arguments give their tensors exactly. */
#ifndef NT_BLAS_H
#define NT_BLAS_H

#include <cublasLt.h>

#include "tracer/hooks/call.h"

typedef enum {
    NT_BATCH_NONE,
    NT_BATCH_STRIDED,
    NT_BATCH_POINTERS, /* `data` is an array of pointers, in device memory */
} nt_batching;

typedef struct {
    const void *data;
    cudaDataType type;
    int64_t leading, batch_stride;
} nt_blas_matrix;

typedef struct {
    const void *data;
    cudaDataType type;
    int64_t increment;
} nt_blas_vector;

typedef struct {
    cublasHandle_t handle;
    cublasOperation_t trans_a, trans_b;
    int64_t m, n, k;
    const void *alpha, *beta;
    nt_blas_matrix a, b, c;
    cublasComputeType_t compute;
    nt_batching batching;
    int64_t count;
} nt_gemm;

typedef struct {
    cublasHandle_t handle;
    cublasOperation_t trans;
    int64_t m, n;
    const void *alpha, *beta;
    nt_blas_matrix a;
    nt_blas_vector x, y;
} nt_gemv;

typedef struct {
    const void *data;
    cublasLtMatrixLayout_t layout;
} nt_lt_matrix;

typedef struct {
    cublasLtMatmulDesc_t description;
    const void *alpha, *beta;
    nt_lt_matrix a, b, c, d;
    CUstream stream;
} nt_lt_matmul;

void nt_blas_gemm(nt_call *call, const nt_gemm *gemm);
void nt_blas_gemv(nt_call *call, const nt_gemv *gemv);
void nt_blas_dot(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector x,
                 nt_blas_vector y, nt_blas_vector result);
void nt_blas_nrm2(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector x,
                  nt_blas_vector result);
void nt_blas_axpy(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector alpha,
                  nt_blas_vector x, nt_blas_vector y);
void nt_blas_scal(nt_call *call, cublasHandle_t handle, int64_t n, nt_blas_vector alpha,
                  nt_blas_vector x);
void nt_blas_lt_matmul(nt_call *call, const nt_lt_matmul *matmul);

#endif
