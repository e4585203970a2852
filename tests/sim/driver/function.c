/* Questions about a CUfunction or a CUkernel. */
#include "tests/sim/driver/module.h"

CUresult function_check(CUfunction function)
{
    REQUIRE(function && function->magic == FUNCTION_MAGIC, CUDA_ERROR_INVALID_HANDLE);
    return function->body ? CUDA_SUCCESS : module_check(function->module);
}

CUresult kernel_check(CUkernel kernel)
{
    REQUIRE(kernel && kernel->magic == KERNEL_MAGIC, CUDA_ERROR_INVALID_HANDLE);
    return function_check(kernel->function);
}

static CUresult describe_parameter(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    REQUIRE(offset && index < function->signature.param_count, CUDA_ERROR_INVALID_VALUE);
    *offset = function->signature.params[index].offset;
    if (size)
        *size = function->signature.params[index].size;
    return CUDA_SUCCESS;
}

static int attribute_of(CUfunction function, CUfunction_attribute attribute)
{
    switch (attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return (int)function->signature.max_threads;
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return (int)function->signature.static_shared_bytes;
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return function->max_dynamic_shared_bytes;
    case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return 32;
    case CU_FUNC_ATTRIBUTE_PTX_VERSION:
    case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return 10 * device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
               device_attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    default:
        return 0;
    }
}

/* The other attributes are hints. */
static CUresult set_attribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        return CUDA_SUCCESS;
    int limit = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    REQUIRE(value >= 0 && value <= limit - (int)function->signature.static_shared_bytes,
            CUDA_ERROR_INVALID_VALUE);
    function->max_dynamic_shared_bytes = value;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetName(const char **name, CUfunction function)
{
    ENTER();
    TRY(function_check(function));
    *name = function->name;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel kernel)
{
    ENTER();
    TRY(kernel_check(kernel));
    *name = kernel->function->name;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size)
{
    ENTER();
    TRY(function_check(function));
    return describe_parameter(function, index, offset, size);
}

CUresult cuKernelGetParamInfo(CUkernel kernel, size_t index, size_t *offset, size_t *size)
{
    ENTER();
    TRY(kernel_check(kernel));
    return describe_parameter(kernel->function, index, offset, size);
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel)
{
    ENTER_CONTEXT();
    TRY(kernel_check(kernel));
    *function = kernel->function;
    return CUDA_SUCCESS;
}

CUresult cuFuncGetModule(CUmodule *module, CUfunction function)
{
    ENTER();
    TRY(function_check(function));
    *module = function->module;
    return *module ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction function)
{
    ENTER();
    TRY(function_check(function));
    *value = attribute_of(function, attribute);
    return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute attribute, CUkernel kernel,
                              CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    TRY(kernel_check(kernel));
    *value = attribute_of(kernel->function, attribute);
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    ENTER();
    TRY(function_check(function));
    return set_attribute(function, attribute, value);
}

CUresult cuKernelSetAttribute(CUfunction_attribute attribute, int value, CUkernel kernel,
                              CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    TRY(kernel_check(kernel));
    return set_attribute(kernel->function, attribute, value);
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache hint)
{
    (void)hint;
    ENTER();
    return function_check(function);
}

static int at_most(int blocks, CUdevice_attribute resource, size_t use_per_block)
{
    size_t fitting = use_per_block ? device_attribute(resource) / use_per_block : SIZE_MAX;
    return fitting < (size_t)blocks ? (int)fitting : blocks;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t dynamic_shared_bytes)
{
    ENTER_CONTEXT();
    TRY(function_check(function));
    REQUIRE(threads > 0, CUDA_ERROR_INVALID_VALUE);
    *blocks = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR);
    *blocks = at_most(*blocks, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, threads);
    *blocks = at_most(*blocks, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
                      function->signature.static_shared_bytes + dynamic_shared_bytes);
    return CUDA_SUCCESS;
}
