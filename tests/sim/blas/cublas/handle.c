/* A cuBLAS handle and its modes. */
#include "tests/sim/blas/blas.h"

cublasStatus_t cublasCreate(cublasHandle_t *handle)
{
    REQUIRE(link_bind() == CUDA_SUCCESS, NOT_INITIALIZED);
    CUdeviceptr result;
    REQUIRE(legacy_driver.MemAlloc(&result, sizeof(double)) == CUDA_SUCCESS, ALLOC_FAILED);
    *handle = sim_alloc(sizeof **handle);
    **handle = (struct cublasContext){.magic = HANDLE_MAGIC, .result = result};
    return CUBLAS_STATUS_SUCCESS;
}

/* The handle itself stays, so that a later use gets an error. */
cublasStatus_t cublasDestroy(cublasHandle_t handle)
{
    TRY(blas_check_handle(handle));
    legacy_driver.MemFree(handle->result);
    handle->magic = 0;
    return CUBLAS_STATUS_SUCCESS;
}

#define ACCESSORS(name, type, field)                                                               \
    cublasStatus_t cublasSet##name(cublasHandle_t handle, type value)                              \
    {                                                                                              \
        TRY(blas_check_handle(handle));                                                            \
        handle->field = value;                                                                     \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }                                                                                              \
    cublasStatus_t cublasGet##name(cublasHandle_t handle, __typeof__(type) *value)                 \
    {                                                                                              \
        TRY(blas_check_handle(handle));                                                            \
        REQUIRE(value, INVALID_VALUE);                                                             \
        *value = handle->field;                                                                    \
        return CUBLAS_STATUS_SUCCESS;                                                              \
    }

ACCESSORS(Stream, cudaStream_t, stream)
ACCESSORS(PointerMode, cublasPointerMode_t, pointer_mode)
ACCESSORS(MathMode, cublasMath_t, math_mode)
ACCESSORS(AtomicsMode, cublasAtomicsMode_t, atomics_mode)

/* No product needs a workspace here. */
cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void *workspace, size_t size)
{
    (void)size;
    TRY(blas_check_handle(handle));
    REQUIRE((uintptr_t)workspace % 256 == 0, INVALID_VALUE);
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetVersion(cublasHandle_t handle, int *version)
{
    (void)handle;
    *version = BLAS_VERSION;
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasGetStatusName(cublasStatus_t status)
{
    return blas_status_name(status);
}

const char *cublasGetStatusString(cublasStatus_t status)
{
    return blas_status_name(status);
}
