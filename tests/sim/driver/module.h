/* Modules, libraries and their functions. */
#ifndef SIM_DRIVER_MODULE_H
#define SIM_DRIVER_MODULE_H

#include "tests/sim/common/services.h"
#include "tests/sim/driver/context.h"
#include "tests/sim/driver/queue.h"
#include "tests/sim/ptx/ptx.h"

/* A library is a module that belongs to no context. */
struct CUmod_st {
    ptx_module *code; /* NULL once unloaded */
    void *image_copy;
    CUcontext context;
    uint64_t context_id;
    CUfunction functions;
};

/* What makes a handle a CUkernel or a CUfunction. */
enum {
    FUNCTION_MAGIC = 0x46554E43,
    KERNEL_MAGIC = 0x4B45524E
};

struct CUkern_st {
    uint32_t magic;
    CUfunction function;
};

struct CUfunc_st {
    uint32_t magic;
    const char *name;
    ptx_signature signature;
    int max_dynamic_shared_bytes;
    struct CUkern_st as_kernel;
    CUfunction next;
    uint64_t runs;

    /* It is either PTX in a module, or C. */
    CUmodule module;
    ptx_kernel *code;
    native_kernel *body;
};

CUresult module_check(CUmodule module);

/* Each accepts its own kind of handle only. */
CUresult function_check(CUfunction function);
CUresult kernel_check(CUkernel kernel);

/* Tells CUPTI. Call before taking the lock. */
void launch_announce(const char *entry_point, CUfunction function);

/* Checks a launch, and makes it a piece of work. */
CUresult launch_prepare(work **result, const CUlaunchConfig *config, CUfunction function,
                        void **arguments, void **extra);
CUresult launch(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra);

#endif
