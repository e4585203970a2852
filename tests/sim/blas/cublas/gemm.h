/* What every form of gemm and gemv comes down to. */
#ifndef SIM_BLAS_CUBLAS_GEMM_H
#define SIM_BLAS_CUBLAS_GEMM_H

#include "tests/sim/blas/blas.h"

typedef struct {
    const char *name;
    cublasHandle_t handle;
    cublasOperation_t transa, transb;
    int64_t m, n, k, batches;
    const void *alpha, *beta;
    operand a, b, c; /* as stored */
    cublasComputeType_t compute;
} gemm_call;

cublasStatus_t gemm(const gemm_call *call);

/* Like the real library, it hands shapes that suit tensor cores to the exported cublasLtMatmul. */
cublasStatus_t gemm_ex(const gemm_call *call);

/* The vectors are `b` and `c`, and `m` and `n` are the sizes of A as stored. */
cublasStatus_t gemv(const gemm_call *call);

#endif
