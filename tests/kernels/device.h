/* The check kernels on the first GPU, through the driver. Any failure there ends the program. */
#ifndef TEST_DEVICE_H
#define TEST_DEVICE_H

#include <cuda.h>

#include "kernels/check.h"

#define DRIVER_FUNCTIONS(X)                                                                        \
    X(cuInit)                                                                                      \
    X(cuGetErrorName)                                                                              \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuDeviceGetName)                                                                             \
    X(cuDevicePrimaryCtxRetain)                                                                    \
    X(cuCtxSetCurrent)                                                                             \
    X(cuStreamSynchronize)                                                                         \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleGetFunction)                                                                         \
    X(cuLaunchKernel)                                                                              \
    X(cuMemAlloc)                                                                                  \
    X(cuMemFree)                                                                                   \
    X(cuMemGetAllocationGranularity)                                                               \
    X(cuMemAddressReserve)                                                                         \
    X(cuMemCreate)                                                                                 \
    X(cuMemMap)                                                                                    \
    X(cuMemSetAccess)                                                                              \
    X(cuMemHostAlloc)                                                                              \
    X(cuMemsetD8)                                                                                  \
    X(cuMemcpyHtoD)                                                                                \
    X(cuMemcpyDtoH)                                                                                \
    X(cuMemcpyDtoD)

#define DRIVER_POINTER(name) __typeof__(name) *(name);
typedef struct {
    DRIVER_FUNCTIONS(DRIVER_POINTER)
    char name[128];
    unsigned multiprocessors; /* what launches are planned for; a test may change it */
    CUdeviceptr scratch;
    CUfunction kernels[NT_CHECK_MAX_KERNELS];
    nt_check_result *results; /* one for each job of the last launch */
} test_device;

extern test_device device;

#define DRIVER(name, ...) device_require(device.name(__VA_ARGS__), #name)
void device_require(CUresult status, const char *call);

/* Loads the kernels from the file `image`, or if that is NULL from the embedded fatbin. */
void device_open(const char *image);

CUmodule device_load(const char *image);

/* An allocation of exactly these bytes. */
CUdeviceptr device_copy_of(const void *bytes, size_t size);

/* Gives the jobs their results and tickets, and launches them. */
void device_launch(nt_check_job *jobs, unsigned count);

/* Also waits, and requires every ticket. */
void device_run(nt_check_job *jobs, unsigned count);

#endif
