/* Loading code, and finding functions and variables in it. */
#include "tests/sim/driver/module.h"

#include <stdio.h>
#include <string.h>

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/memory.h"

#define WRAPPER_MAGIC 0x466243B1

/* What nvcc registers: it points to the fatbin. */
typedef struct {
    uint32_t magic, version;
    const void *fatbin;
} fatbin_wrapper;

CUresult module_check(CUmodule module)
{
    REQUIRE(module && module->code, CUDA_ERROR_INVALID_HANDLE);
    REQUIRE(!module->context || module->context->id == module->context_id,
            CUDA_ERROR_INVALID_HANDLE);
    return CUDA_SUCCESS;
}

static const void *unwrap(const void *image)
{
    static const uint32_t magic = WRAPPER_MAGIC;
    return strncmp(image, (const char *)&magic, sizeof magic) == 0
               ? ((const fatbin_wrapper *)image)->fatbin
               : image;
}

static CUresult load(CUmodule *result, const void *image, CUcontext context, bool image_lasts)
{
    REQUIRE(result && image, CUDA_ERROR_INVALID_VALUE);
    void *copy = NULL;
    if (!image_lasts) {
        image = unwrap(image);
        size_t size = ptx_image_size(image);
        REQUIRE(size, CUDA_ERROR_INVALID_IMAGE);
        image = copy = memcpy(sim_alloc(size + 1), image, size);
    }
    ptx_module *code = ptx_module_open(image, &memory_for_kernels);
    if (!code) {
        free(copy);
        return CUDA_ERROR_INVALID_IMAGE;
    }
    *result = sim_alloc(sizeof **result);
    **result = (struct CUmod_st){code, copy, context, context ? context->id : 0, NULL};
    return CUDA_SUCCESS;
}

static CUresult unload(CUmodule module)
{
    TRY(module_check(module));
    CUcontext context = module->context ? module->context : context_current();
    if (context)
        queue_wait_for_context(context);
    ptx_module_close(module->code);
    free(module->image_copy);
    module->code = NULL;
    return CUDA_SUCCESS;
}

static CUresult lookup_status(ptx_status status, const char *name)
{
    if (status == PTX_OK)
        return CUDA_SUCCESS;
    if (status == PTX_NOT_FOUND)
        return CUDA_ERROR_NOT_FOUND;
    sim_say("cannot load %s: %s", name, ptx_last_error());
    return status == PTX_NO_PTX ? CUDA_ERROR_NO_BINARY_FOR_GPU : CUDA_ERROR_INVALID_PTX;
}

static CUresult find_function(CUfunction *result, CUmodule module, const char *name)
{
    TRY(module_check(module));
    for (*result = module->functions; *result; *result = (*result)->next) {
        if (strcmp((*result)->name, name) == 0)
            return CUDA_SUCCESS;
    }
    ptx_kernel *code;
    TRY(lookup_status(ptx_find_kernel(module->code, name, &code), name));
    const ptx_signature *signature = ptx_kernel_signature(code);
    int shared_limit = device_attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK);
    CUfunction function = sim_alloc(sizeof *function);
    *function = (struct CUfunc_st){
        .magic = FUNCTION_MAGIC,
        .name = sim_checked(strdup(name)),
        .signature = *signature,
        .max_dynamic_shared_bytes = shared_limit - (int)signature->static_shared_bytes,
        .as_kernel = {KERNEL_MAGIC, function},
        .next = module->functions,
        .module = module,
        .code = code,
    };
    *result = module->functions = function;
    return CUDA_SUCCESS;
}

static CUresult find_variable(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    TRY(module_check(module));
    uint64_t found_address;
    size_t found_size;
    TRY(lookup_status(ptx_find_variable(module->code, name, &found_address, &found_size), name));
    if (address)
        *address = found_address;
    if (size)
        *size = found_size;
    return CUDA_SUCCESS;
}

/* Loading may synchronise a real context, so it counts as unsafe during capture. */
static CUresult load_in_context(CUmodule *module, const void *image)
{
    TRY(capture_forbid_unsafe());
    return load(module, image, context_current(), false);
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    ENTER_CONTEXT();
    return load_in_context(module, image);
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned option_count,
                            CUjit_option *options, void **values)
{
    (void)option_count, (void)options, (void)values;
    ENTER_CONTEXT();
    return load_in_context(module, image);
}

/* Only PTX can be run, so the file is text. */
CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    ENTER_CONTEXT();
    FILE *file = fopen(path, "re");
    if (!file)
        return CUDA_ERROR_FILE_NOT_FOUND;
    char *text = NULL;
    size_t capacity = 0;
    bool has_text = getdelim(&text, &capacity, '\0', file) > 0;
    fclose(file);
    CUresult status = has_text ? load_in_context(module, text) : CUDA_ERROR_INVALID_IMAGE;
    free(text);
    return status;
}

CUresult cuModuleLoadFatBinary(CUmodule *module, const void *image)
{
    ENTER_CONTEXT();
    return load_in_context(module, image);
}

CUresult cuModuleUnload(CUmodule module)
{
    ENTER_CONTEXT();
    return unload(module);
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    ENTER_CONTEXT();
    return find_function(function, module, name);
}

CUresult cuModuleGetGlobal(CUdeviceptr *address, size_t *size, CUmodule module, const char *name)
{
    ENTER_CONTEXT();
    return find_variable(address, size, module, name);
}

CUresult cuModuleGetLoadingMode(CUmoduleLoadingMode *mode)
{
    ENTER();
    *mode = CU_MODULE_LAZY_LOADING;
    return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *image, CUjit_option *jit_options,
                           void **jit_values, unsigned jit_option_count, CUlibraryOption *options,
                           void **values, unsigned option_count)
{
    (void)jit_options, (void)jit_values, (void)jit_option_count, (void)values;
    ENTER();
    bool image_lasts = false;
    for (unsigned i = 0; i < option_count; i++)
        image_lasts |= options[i] == CU_LIBRARY_BINARY_IS_PRESERVED;
    CUmodule module;
    TRY(load(&module, image, NULL, image_lasts));
    *library = (CUlibrary)module;
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library)
{
    ENTER();
    return unload((CUmodule)library);
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name)
{
    ENTER();
    CUfunction function;
    TRY(find_function(&function, (CUmodule)library, name));
    *kernel = &function->as_kernel;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetModule(CUmodule *module, CUlibrary library)
{
    ENTER_CONTEXT();
    *module = (CUmodule)library;
    return module_check(*module);
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *size, CUlibrary library, const char *name)
{
    ENTER_CONTEXT();
    return find_variable(address, size, (CUmodule)library, name);
}
