/* Turns cuBLAS's way of describing data into operands. */
#ifndef NT_BLAS_OPERANDS_H
#define NT_BLAS_OPERANDS_H

#include "tracer/sources/blas.h"

/* Column-major, as stored. */
typedef struct {
    int64_t rows, columns;
    nt_batching batching;
    int64_t count;
} nt_blas_shape;

/* alpha or beta. What a zero multiplies is not read, and need not hold numbers. */
typedef struct {
    bool is_zero;
    const char *on_device; /* its argument, if only a check can tell whether it is zero */
} nt_blas_factor;

#define NT_NO_FACTOR ((nt_blas_factor){0})

/* Adds a factor to the op: as a scalar, or as an operand if it is in device memory. */
nt_blas_factor nt_blas_add_factor(nt_op *op, const char *arg, const void *value, cudaDataType type,
                                  bool on_device);

/* `factor` multiplies what is read of the operand. */
void nt_blas_add_matrix(nt_op *op, const char *arg, nt_access access, nt_blas_matrix matrix,
                        nt_blas_shape shape, nt_blas_factor factor);
void nt_blas_add_vector(nt_op *op, const char *arg, nt_access access, nt_blas_vector vector,
                        int64_t length, nt_blas_factor factor);

/* Notes the precision of the sums, and returns the type that goes with it for alpha and beta. */
cudaDataType nt_blas_add_compute(nt_op *op, cublasComputeType_t compute);

/* For a call that cannot be described. */
void nt_blas_give_up(nt_op *op, const char *why);

#endif
