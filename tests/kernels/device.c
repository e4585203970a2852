/* Opens the driver at run time, so that building the tests needs none. */
#include "tests/kernels/device.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

test_device device;

static _Noreturn void give_up(const char *what, const char *why)
{
    fprintf(stderr, "%s: %s\n", what, why);
    exit(EXIT_FAILURE);
}

void device_require(CUresult status, const char *call)
{
    if (status == CUDA_SUCCESS)
        return;
    const char *error = "an unknown error";
    device.cuGetErrorName(status, &error);
    give_up(call, error);
}

static void *find_function(void *driver, const char *symbol)
{
    void *function = dlsym(driver, symbol);
    if (!function)
        give_up(symbol, "the driver lacks it");
    return function;
}

static void load_driver(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        give_up(dlerror(), "with no GPU, run this under tests/sim/run");

/* By now cuda.h has turned each name into that of its current version. */
#define SYMBOL_OF(name) #name
#define FIND(name)      device.name = find_function(driver, SYMBOL_OF(name));
    DRIVER_FUNCTIONS(FIND)
}

static void enter_first_gpu(void)
{
    CUdevice gpu;
    CUcontext context;
    int multiprocessors;
    DRIVER(cuInit, 0);
    DRIVER(cuDeviceGet, &gpu, 0);
    DRIVER(cuDeviceGetName, device.name, sizeof device.name, gpu);
    DRIVER(cuDeviceGetAttribute, &multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, gpu);
    DRIVER(cuDevicePrimaryCtxRetain, &context, gpu);
    DRIVER(cuCtxSetCurrent, context);
    device.multiprocessors = (unsigned)multiprocessors;
}

CUmodule device_load(const char *image)
{
    int file = open(image, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        give_up(image, strerror(errno));
    void *bytes = mmap(NULL, (size_t)lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
    if (bytes == MAP_FAILED)
        give_up(image, strerror(errno));
    close(file);

    CUmodule module;
    DRIVER(cuModuleLoadData, &module, bytes);
    return module;
}

void device_open(const char *image)
{
    load_driver();
    enter_first_gpu();

    CUmodule module;
    if (image)
        module = device_load(image);
    else
        DRIVER(cuModuleLoadData, &module, nt_check_image);
    for (unsigned index = 0; index < nt_check_kernel_count; index++)
        DRIVER(cuModuleGetFunction, &device.kernels[index], module, nt_check_kernel_names[index]);

    DRIVER(cuMemAlloc, &device.scratch, NT_CHECK_SCRATCH_BYTES);
    DRIVER(cuMemsetD8, device.scratch, 0, NT_CHECK_SCRATCH_BYTES);
    DRIVER(cuMemHostAlloc, (void **)&device.results, NT_CHECK_MAX_JOBS * sizeof *device.results,
           CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP);
}

CUdeviceptr device_copy_of(const void *bytes, size_t size)
{
    CUdeviceptr copy;
    DRIVER(cuMemAlloc, &copy, size);
    DRIVER(cuMemcpyHtoD, copy, bytes, size);
    return copy;
}

void device_launch(nt_check_job *jobs, unsigned count)
{
    static uint64_t last_ticket = UINT32_MAX;
    for (unsigned index = 0; index < count; index++) {
        if (!nt_check_supports(&jobs[index].view))
            give_up("nt_check_supports", "it refuses a view that it should take");
        jobs[index].result = (uintptr_t)&device.results[index];
        jobs[index].ticket = ++last_ticket;
    }

    nt_check_launch launch;
    nt_check_plan(jobs, count, device.scratch, device.multiprocessors, &launch);
    void *arguments[] = {launch.argument};
    DRIVER(cuLaunchKernel, device.kernels[launch.kernel], launch.blocks, 1, 1, launch.threads, 1, 1,
           0, NULL, arguments, NULL);
}

void device_run(nt_check_job *jobs, unsigned count)
{
    memset(device.results, 0xAA, count * sizeof *device.results); /* every field must be written */
    device_launch(jobs, count);
    DRIVER(cuStreamSynchronize, NULL);
    for (unsigned index = 0; index < count; index++) {
        if (device.results[index].ticket != jobs[index].ticket)
            give_up("the check kernel", "it left a job without its ticket");
    }
}
