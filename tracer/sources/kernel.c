#include "tracer/sources/kernel.h"

#include <stdio.h>
#include <stdlib.h>

#include "tracer/base/index.h"
#include "tracer/base/map.h"
#include "tracer/core/lock.h"
#include "tracer/core/names.h"
#include "tracer/core/tracer.h"
#include "tracer/sources/nccl.h"

static const nt_kernel undescribed = {.name = "(unknown kernel)"};

static nt_index by_handle;
static nt_map by_description; /* so that code which is loaded again and again costs nothing more */

typedef struct {
    CUfunction handle;
    bool is_library_kernel;
} subject;

static bool ask_parameter(subject kernel, size_t index, nt_parameter *parameter)
{
    size_t *offset = &parameter->offset;
    size_t *size = &parameter->size;
    if (kernel.is_library_kernel)
        return !NT_DRIVER_CALL(cuKernelGetParamInfo, (CUkernel)kernel.handle, index, offset, size);
    return !NT_DRIVER_CALL(cuFuncGetParamInfo, kernel.handle, index, offset, size);
}

static bool add_types(nt_kernel *kernel)
{
    nt_parameter_type *types = calloc(kernel->parameter_count + 1, sizeof *types);
    if (!types)
        return false;
    nt_signature_read(kernel->name, types, kernel->parameter_count);
    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        char arg[16];
        snprintf(arg, sizeof arg, "arg%u", i);
        kernel->parameters[i].arg = nt_name(arg);
        kernel->parameters[i].type = types[i];
    }
    free(types);
    return true;
}

static nt_kernel *describe(CUfunction handle)
{
    const char *name = NULL;
    subject asked = {handle, nt_driver.cuFuncGetName(&name, handle) != CUDA_SUCCESS};
    if (asked.is_library_kernel && NT_DRIVER_CALL(cuKernelGetName, &name, (CUkernel)handle))
        return NULL;

    unsigned count = 0;
    for (nt_parameter ignored; ask_parameter(asked, count, &ignored);)
        count++;
    nt_kernel *kernel = name ? calloc(1, sizeof *kernel + count * sizeof(nt_parameter)) : NULL;
    if (!kernel)
        return NULL;
    *kernel = (nt_kernel){.name = nt_name(name),
                          .described = true,
                          .is_nccls = nt_nccl_owns_kernel(name),
                          .parameter_count = count};
    for (unsigned i = 0; i < count; i++)
        ask_parameter(asked, i, &kernel->parameters[i]);
    if (add_types(kernel))
        return kernel;
    free(kernel);
    return NULL;
}

static const nt_kernel *publish(CUfunction handle, nt_kernel *kernel)
{
    uint64_t key = nt_hash(0, (uintptr_t)kernel->name);
    for (unsigned i = 0; i < kernel->parameter_count; i++)
        key = nt_hash(nt_hash(key, kernel->parameters[i].offset), kernel->parameters[i].size);

    nt_lock();
    nt_kernel *published = nt_map_get(&by_description, key);
    if (!published && nt_map_put(&by_description, key, kernel))
        published = kernel;
    if (published)
        nt_index_put(&by_handle, (uintptr_t)handle, published);
    nt_unlock();
    if (published != kernel)
        free(kernel);
    return published ? published : &undescribed;
}

const nt_kernel *nt_kernel_of(CUfunction handle)
{
    const nt_kernel *known = nt_index_get(&by_handle, (uintptr_t)handle);
    if (known)
        return known;

    if (!nt_driver.cuFuncGetName || !nt_driver.cuKernelGetName || !nt_driver.cuFuncGetParamInfo ||
        !nt_driver.cuKernelGetParamInfo) {
        nt_tracer_warn("this driver cannot describe kernels, so only cuBLAS calls are checked: "
                       "update it to one for CUDA 12.4 or later");
        return &undescribed;
    }
    nt_kernel *kernel = handle ? describe(handle) : NULL;
    return kernel ? publish(handle, kernel) : &undescribed;
}

void nt_kernels_forget(void)
{
    nt_lock();
    nt_index_blank(&by_handle);
    nt_unlock();
}
