/* Questions about a program's kernels and variables. */
#include <string.h>

#include "tests/sim/runtime/runtime.h"

cudaError_t cudaGetKernel(cudaKernel_t *kernel, const void *host)
{
    return registry_kernel(kernel, host);
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *function, const void *host)
{
    return registry_function(function, host);
}

cudaError_t cudaGetSymbolAddress(void **address, const void *host)
{
    return registry_variable((CUdeviceptr *)address, NULL, host);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *host)
{
    return registry_variable(NULL, size, host);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *result, const void *host)
{
    CUfunction function;
    TRY(registry_function(&function, host));
    memset(result, 0, sizeof *result);
    int shared_bytes = 0;
    const struct {
        int *value;
        CUfunction_attribute attribute;
    } wanted[] = {
        {&shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES},
        {&result->maxThreadsPerBlock, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
        {&result->numRegs, CU_FUNC_ATTRIBUTE_NUM_REGS},
        {&result->ptxVersion, CU_FUNC_ATTRIBUTE_PTX_VERSION},
        {&result->binaryVersion, CU_FUNC_ATTRIBUTE_BINARY_VERSION},
        {&result->maxDynamicSharedSizeBytes, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES},
    };
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        TRY(driver.FuncGetAttribute(wanted[i].value, wanted[i].attribute, function));
    result->sharedSizeBytes = shared_bytes;
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void *host, enum cudaFuncAttribute attribute, int value)
{
    CUfunction function;
    TRY(registry_function(&function, host));
    return note_status(driver.FuncSetAttribute(function, (CUfunction_attribute)attribute, value));
}

cudaError_t cudaFuncSetCacheConfig(const void *host, enum cudaFuncCache hint)
{
    CUfunction function;
    TRY(registry_function(&function, host));
    return note_status(driver.FuncSetCacheConfig(function, (CUfunc_cache)hint));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *host,
                                                          int threads, size_t shared_bytes)
{
    CUfunction function;
    TRY(registry_function(&function, host));
    return note_status(
        driver.OccupancyMaxActiveBlocksPerMultiprocessor(blocks, function, threads, shared_bytes));
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *host,
                                                                   int threads, size_t shared_bytes,
                                                                   unsigned flags)
{
    (void)flags;
    return cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, host, threads, shared_bytes);
}
