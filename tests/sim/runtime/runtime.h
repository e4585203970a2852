/* What the files of the runtime share. It keeps no state of the device's, only the last error and
 * what programs have registered. Its errors and most of its enumerations equal the driver's. */
#ifndef SIM_RUNTIME_RUNTIME_H
#define SIM_RUNTIME_RUNTIME_H

#include <cuda_runtime_api.h>

#include "tests/sim/common/common.h"
#include "tests/sim/common/link.h"

/* The files of twins/ are compiled twice. The second time, the headers rename their functions to
 * the _ptsz and _ptds twins. */
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define driver per_thread_driver
#else
#define driver legacy_driver
#endif

/* Keeps a failure of the driver or the runtime for cudaGetLastError, and returns it. */
cudaError_t note_status(unsigned status);

/* Returns from the function if a step failed. */
#define TRY(step)                                                                                  \
    do {                                                                                           \
        cudaError_t status_of_step = note_status(step);                                            \
        if (status_of_step != cudaSuccess)                                                         \
            return status_of_step;                                                                 \
    } while (0)

#define REQUIRE(condition, error) TRY((condition) ? cudaSuccess : (error))

/* Defines a function that is one driver call, made with or without a context. */
#define FORWARD_AFTER(preparation, declaration, call)                                              \
    cudaError_t declaration                                                                        \
    {                                                                                              \
        TRY(preparation());                                                                        \
        return note_status(driver.call);                                                           \
    }
#define FORWARD(declaration, call)                 FORWARD_AFTER(link_bind, declaration, call)
#define FORWARD_WITHOUT_CONTEXT(declaration, call) FORWARD_AFTER(link_start, declaration, call)

/* `host` is the address by which a program knows a kernel or variable. These bind a context. */
cudaError_t registry_kernel(CUkernel *kernel, const void *host);
cudaError_t registry_function(CUfunction *function, const void *host);
cudaError_t registry_variable(CUdeviceptr *address, size_t *size, const void *host);

#endif
