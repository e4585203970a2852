/* The one matrix product that serves gemm, gemv and cublasLtMatmul. */
#ifndef SIM_BLAS_MATMUL_H
#define SIM_BLAS_MATMUL_H

#include <cublasLt.h>

#include "tests/sim/blas/blas.h"

/* D = epilogue(alpha A B + beta C), where A is m by k and B is k by n. */
typedef struct {
    int64_t m, n, k, batches;
    operand a, b, c, d;
    scalar alpha, beta;
    cublasComputeType_t compute;

    /* Only cuBLASLt sets the rest. An operand that is not wanted has no address. */
    cublasLtEpilogue_t epilogue;
    operand bias, aux; /* a mask's steps are in bits */
    operand a_scale, b_scale, c_scale, d_scale, d_amax;
} matmul;

/* The bits of cublasLtEpilogue_t that have no name of their own. */
enum {
    EPILOGUE_DRELU = 8,
    EPILOGUE_BGRAD = 16,
    EPILOGUE_DGELU = 64,
    EPILOGUE_AUX = 128,
};

/* In the private part of an algorithm, cuBLAS tells cuBLASLt the name of the call that it serves.
 */
#define ALGORITHM_HAS_NAME 0x4E414D45

/* The type of alpha, beta and the sums. */
cudaDataType matmul_scale_type(cublasComputeType_t compute);

cublasStatus_t matmul_launch(const char *name, matmul *product, cudaStream_t stream);

/* Applies the epilogue to one batch's results, given its A and B. */
bool matmul_epilogue(const matmul *product, double *d, const double *a, const double *b,
                     int64_t batch);

#endif
