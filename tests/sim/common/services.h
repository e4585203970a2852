/* The driver's private table, which cuBLAS and CUPTI get from cuGetExportTable, as the real ones
 * do. */
#ifndef SIM_COMMON_SERVICES_H
#define SIM_COMMON_SERVICES_H

#include <cuda.h>
#include <stdbool.h>

/* A kernel written in C. It returns false if it met an address that is not live. */
typedef bool native_kernel(const void *parameter);

/* Told of each launch before it is made. A graph's has no kernel. */
typedef void launch_observer(const char *entry_point, const char *kernel);

typedef struct {
    /* A function for cuLaunchKernel, with one parameter. `name` must last for ever. */
    CUresult (*make_kernel)(CUfunction *function, const char *name, native_kernel *body,
                            size_t parameter_size);
    /* For a running kernel: the bytes of a device range, or NULL unless all of it is live. */
    void *(*bytes)(CUdeviceptr address, size_t size);
    void (*observe_launches)(launch_observer *observer);
} sim_services;

#define SIM_SERVICES_ID ((CUuuid){"sim-services-v1"})

#endif
