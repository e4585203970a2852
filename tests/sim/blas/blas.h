/* What cuBLAS and cuBLASLt share: handles, operands, and the launch of C code as a kernel. */
#ifndef SIM_BLAS_BLAS_H
#define SIM_BLAS_BLAS_H

#include <cublas_v2.h>
#include <stdbool.h>
#include <stdint.h>

#include "tests/sim/blas/number.h"
#include "tests/sim/common/common.h"
#include "tests/sim/common/link.h"
#include "tests/sim/common/services.h"

/* Returns from the function if a step failed. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        cublasStatus_t status_of_step = (step);                                                    \
        if (status_of_step != CUBLAS_STATUS_SUCCESS)                                               \
            return status_of_step;                                                                 \
    } while (0)

#define REQUIRE(condition, error) TRY((condition) ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_##error)

#define BLAS_VERSION (CUBLAS_VER_MAJOR * 10000 + CUBLAS_VER_MINOR * 100 + CUBLAS_VER_PATCH)

/* A cuBLAS handle is also a cuBLASLt handle, but only to the libraries of its own version. */
#define HANDLE_MAGIC (0xB1A50000U + CUBLAS_VER_MAJOR)

struct cublasContext {
    uint32_t magic;
    cudaStream_t stream;
    cublasPointerMode_t pointer_mode;
    cublasMath_t math_mode;
    cublasAtomicsMode_t atomics_mode;
    CUdeviceptr result; /* a scalar on its way to the host */
};

/* Element (row, column) of a batch is so many steps, in elements, from the address. */
typedef struct {
    CUdeviceptr address;
    cudaDataType type;
    int64_t row_step, column_step, batch_step;
    bool is_pointer_array; /* the address holds one device pointer for each batch */
} operand;

/* A number from the host, or one that is read from the device when the work runs. */
typedef struct {
    double value;
    operand source; /* its address is 0 for the former */
} scalar;

cublasStatus_t blas_check_handle(const void *handle);
const char *blas_status_name(cublasStatus_t status);

/* Queues `body(parameter)` through cuLaunchKernel. */
cublasStatus_t blas_launch(const char *name, native_kernel *body, void *parameter, size_t size,
                           cudaStream_t stream);

operand operand_matrix(const void *pointer, cudaDataType type, int64_t leading_dimension);
operand operand_transposed(operand matrix);

/* A column. With a negative increment it starts at the far end, as BLAS has it. */
operand operand_vector(const void *pointer, cudaDataType type, int64_t length, int64_t increment);

scalar scalar_at(const void *pointer, cudaDataType type, bool on_device);

/* The rest is for running kernels. Values are dense and column-major; false or NULL means that an
 * address was not live. */
void *device_bytes(CUdeviceptr address, size_t size);
bool operand_load(double *values, operand from, int64_t rows, int64_t columns, int64_t batch);
bool operand_store(operand to, const double *values, int64_t rows, int64_t columns, int64_t batch);
bool scalar_load(double *values, scalar from, int64_t count, int64_t batch);

#endif
