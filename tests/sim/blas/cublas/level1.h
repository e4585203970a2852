/* What every form of dot, nrm2, axpy and scal comes down to. */
#ifndef SIM_BLAS_CUBLAS_LEVEL1_H
#define SIM_BLAS_CUBLAS_LEVEL1_H

#include "tests/sim/blas/blas.h"

typedef enum {
    DOT,
    NRM2,
    AXPY,
    SCAL
} level1_kind;

typedef struct {
    const char *name;
    cublasHandle_t handle;
    level1_kind kind;
    int64_t length;
    operand x, y;       /* nrm2 and scal have no y */
    const void *number; /* alpha, or the result */
    cudaDataType number_type;
} level1_call;

cublasStatus_t level1(const level1_call *call);

#endif
