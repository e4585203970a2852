/* The entry points of dot, nrm2, axpy and scal, and those that copy vectors and matrices. */
#include "tests/sim/blas/cublas/level1.h"
#include "tests/sim/blas/cublas/twins/width.h"

#define X(type) operand_vector(x, type, n, incx)
#define Y(type) operand_vector(y, type, n, incy)
#define NO_Y    ((operand){0})
#define CALL(kind, first, second, number, number_type)                                             \
    level1(&(level1_call){__func__, handle, kind, n, first, second, number, number_type})

/* NOLINTBEGIN(bugprone-macro-parentheses): T is a type. */
#define TYPED_FORMS(letter, T, type)                                                               \
    cublasStatus_t API(letter##dot_v2)(cublasHandle_t handle, dim n, const T *x, dim incx,         \
                                       const T *y, dim incy, T *result)                            \
    {                                                                                              \
        return CALL(DOT, X(type), Y(type), result, type);                                          \
    }                                                                                              \
    cublasStatus_t API(letter##nrm2_v2)(cublasHandle_t handle, dim n, const T *x, dim incx,        \
                                        T *result)                                                 \
    {                                                                                              \
        return CALL(NRM2, X(type), NO_Y, result, type);                                            \
    }                                                                                              \
    cublasStatus_t API(letter##axpy_v2)(cublasHandle_t handle, dim n, const T *alpha, const T *x,  \
                                        dim incx, T *y, dim incy)                                  \
    {                                                                                              \
        return CALL(AXPY, X(type), Y(type), alpha, type);                                          \
    }                                                                                              \
    cublasStatus_t API(letter##scal_v2)(cublasHandle_t handle, dim n, const T *alpha, T *x,        \
                                        dim incx)                                                  \
    {                                                                                              \
        return CALL(SCAL, X(type), NO_Y, alpha, type);                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

TYPED_FORMS(S, float, CUDA_R_32F)
TYPED_FORMS(D, double, CUDA_R_64F)

cublasStatus_t API(DotEx)(cublasHandle_t handle, dim n, const void *x, cudaDataType x_type,
                          dim incx, const void *y, cudaDataType y_type, dim incy, void *result,
                          cudaDataType result_type, cudaDataType execution_type)
{
    REQUIRE(number_size(execution_type) >= sizeof(float), NOT_SUPPORTED);
    return CALL(DOT, X(x_type), Y(y_type), result, result_type);
}

cublasStatus_t API(Nrm2Ex)(cublasHandle_t handle, dim n, const void *x, cudaDataType x_type,
                           dim incx, void *result, cudaDataType result_type,
                           cudaDataType execution_type)
{
    REQUIRE(number_size(execution_type) >= sizeof(float), NOT_SUPPORTED);
    return CALL(NRM2, X(x_type), NO_Y, result, result_type);
}

cublasStatus_t API(AxpyEx)(cublasHandle_t handle, dim n, const void *alpha, cudaDataType alpha_type,
                           const void *x, cudaDataType x_type, dim incx, void *y,
                           cudaDataType y_type, dim incy, cudaDataType execution_type)
{
    REQUIRE(number_size(execution_type) >= sizeof(float), NOT_SUPPORTED);
    return CALL(AXPY, X(x_type), Y(y_type), alpha, alpha_type);
}

cublasStatus_t API(ScalEx)(cublasHandle_t handle, dim n, const void *alpha, cudaDataType alpha_type,
                           void *x, cudaDataType x_type, dim incx, cudaDataType execution_type)
{
    REQUIRE(number_size(execution_type) >= sizeof(float), NOT_SUPPORTED);
    return CALL(SCAL, X(x_type), NO_Y, alpha, alpha_type);
}

static cublasStatus_t copy_matrix(size_t rows, size_t columns, size_t element_size,
                                  const void *from, size_t from_ld, void *to, size_t to_ld,
                                  bool to_device)
{
    REQUIRE(link_bind() == CUDA_SUCCESS, NOT_INITIALIZED);
    CUDA_MEMCPY2D box = {
        .srcMemoryType = to_device ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
        .srcHost = from,
        .srcDevice = (CUdeviceptr)from,
        .srcPitch = from_ld * element_size,
        .dstMemoryType = to_device ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST,
        .dstHost = to,
        .dstDevice = (CUdeviceptr)to,
        .dstPitch = to_ld * element_size,
        .WidthInBytes = rows * element_size,
        .Height = columns,
    };
    size_t size = rows * columns * element_size;
    CUresult status;
    if (from_ld != rows || to_ld != rows)
        status = legacy_driver.Memcpy2DUnaligned(&box);
    else if (to_device)
        status = legacy_driver.MemcpyHtoD(box.dstDevice, from, size);
    else
        status = legacy_driver.MemcpyDtoH(to, box.srcDevice, size);
    return status == CUDA_SUCCESS ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_MAPPING_ERROR;
}

/* A vector is a matrix of one row. */
#define COPIES(verb, to_device)                                                                    \
    cublasStatus_t API(verb##Matrix)(dim rows, dim columns, dim element_size, const void *from,    \
                                     dim from_ld, void *to, dim to_ld)                             \
    {                                                                                              \
        REQUIRE(rows >= 0 && columns >= 0 && element_size > 0 && from_ld > 0 && to_ld > 0,         \
                INVALID_VALUE);                                                                    \
        return copy_matrix(rows, columns, element_size, from, from_ld, to, to_ld, to_device);      \
    }                                                                                              \
    cublasStatus_t API(verb##Vector)(dim n, dim element_size, const void *from, dim from_step,     \
                                     void *to, dim to_step)                                        \
    {                                                                                              \
        return API(verb##Matrix)(1, n, element_size, from, from_step, to, to_step);                \
    }

COPIES(Set, true)
COPIES(Get, false)
