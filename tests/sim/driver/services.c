/* The private table through which cuBLAS runs C code as kernels, and CUPTI sees launches. */
#include <string.h>

#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/module.h"

static CUresult make_kernel(CUfunction *function, const char *name, native_kernel *body,
                            size_t parameter_size)
{
    static CUfunction made;
    ENTER();
    for (*function = made; *function; *function = (*function)->next) {
        if ((*function)->name == name && (*function)->body == body)
            return CUDA_SUCCESS;
    }
    ptx_param *parameter = sim_alloc(sizeof *parameter);
    parameter->size = parameter_size;
    *function = sim_alloc(sizeof **function);
    **function = (struct CUfunc_st){
        .magic = FUNCTION_MAGIC,
        .name = name,
        .signature = {1, parameter->size, parameter, .max_threads = 1},
        .next = made,
        .body = body,
    };
    made = *function;
    return CUDA_SUCCESS;
}

static launch_observer *_Atomic observer;

static void observe_launches(launch_observer *chosen)
{
    observer = chosen;
}

void launch_announce(const char *entry_point, CUfunction function)
{
    launch_observer *told = observer;
    if (!told)
        return;
    if (kernel_check((CUkernel)function) == CUDA_SUCCESS)
        function = ((CUkernel)function)->function;
    told(entry_point, function_check(function) == CUDA_SUCCESS ? function->name : NULL);
}

CUresult cuGetExportTable(const void **table, const CUuuid *id)
{
    static const sim_services services = {make_kernel, memory_bytes, observe_launches};
    static const uint8_t start_of_runtimes_id[] = {0x6B, 0xD5, 0xFB, 0x6C};
    if (memcmp(id, &SIM_SERVICES_ID, sizeof *id) == 0) {
        *table = &services;
        return CUDA_SUCCESS;
    }
    if (memcmp(id, start_of_runtimes_id, sizeof start_of_runtimes_id) == 0)
        sim_say("NVIDIA's own runtime cannot run on this driver; link with `nvcc -cudart shared`");
    *table = NULL;
    return CUDA_ERROR_NOT_SUPPORTED;
}
