/* Repeats the real runtime's lookups: one dlsym, and cuGetProcAddress for everything else. */
#include "tests/sim/common/link.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

#include "tests/sim/common/common.h"

/* The version in which per-thread default streams appeared. */
#define FIRST_TWIN_VERSION 7000

driver_table legacy_driver, per_thread_driver;

static CUresult load_status, start_status;

static void *look_up(const char *name, int version, cuuint64_t flags)
{
    void *function = NULL;
    legacy_driver.GetProcAddress(name, &function, version, flags, NULL);
    if (!function && *name) {
        sim_say("the driver has no %s of version %d", name, version);
        load_status = CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    }
    return function;
}

static void *look_up_twin(const char *name, int version)
{
    return look_up(name, version < FIRST_TWIN_VERSION ? FIRST_TWIN_VERSION : version,
                   CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
}

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    legacy_driver.GetProcAddress = library ? dlsym(library, "cuGetProcAddress_v2") : NULL;
    if (!legacy_driver.GetProcAddress) {
        sim_say("cannot load the driver; run the program with tests/sim/run");
        load_status = CUDA_ERROR_NO_DEVICE;
        return;
    }
    look_up("", 0, 0);
    look_up("cuInit", 2000, 0);
    look_up("cuGetProcAddress", 11030, 0);
    legacy_driver.GetProcAddress = look_up("cuGetProcAddress", 12000, 0);
    per_thread_driver.GetProcAddress = legacy_driver.GetProcAddress;

#define PLAIN(name, version)                                                                       \
    legacy_driver.name = per_thread_driver.name = look_up("cu" #name, version, 0);
#define STREAM(name, version)                                                                      \
    legacy_driver.name = look_up("cu" #name, version, 0);                                          \
    per_thread_driver.name = look_up_twin("cu" #name, version);
    DRIVER_FUNCTIONS(PLAIN, STREAM)
}

CUresult link_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return load_status;
}

static void start(void)
{
    start_status = link_load();
    if (start_status == CUDA_SUCCESS)
        start_status = legacy_driver.Init(0);
}

CUresult link_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
    return start_status;
}

CUdevice link_device(void)
{
    CUdevice device;
    return legacy_driver.CtxGetDevice(&device) == CUDA_SUCCESS ? device : 0;
}

/* Like the real runtime, it never releases one. */
CUresult link_primary_context(CUcontext *context, CUdevice device)
{
    static _Thread_local struct {
        CUcontext context;
        CUdevice device;
    } last;
    unsigned version;
    CUresult status = link_start();
    if (status != CUDA_SUCCESS)
        return status;
    if (!last.context || last.device != device ||
        legacy_driver.CtxGetApiVersion(last.context, &version) != CUDA_SUCCESS) {
        status = legacy_driver.DevicePrimaryCtxRetain(&last.context, device);
        if (status == CUDA_SUCCESS)
            last.device = device;
    }
    *context = last.context;
    return status;
}

CUresult link_bind(void)
{
    unsigned version;
    CUresult status = link_start();
    if (status == CUDA_SUCCESS)
        status = legacy_driver.CtxGetApiVersion(NULL, &version);
    if (status != CUDA_ERROR_INVALID_CONTEXT && status != CUDA_ERROR_CONTEXT_IS_DESTROYED)
        return status;
    CUcontext primary;
    status = link_primary_context(&primary, link_device());
    return status == CUDA_SUCCESS ? legacy_driver.CtxSetCurrent(primary) : status;
}
