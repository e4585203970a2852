#include "tracer/checker/driver.h"

#include <stdatomic.h>

#include "tracer/base/loader.h"
#include "tracer/checker/device.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"

nt_driver_functions nt_driver;
static atomic_bool loaded;

/* Returns the name of a function that is needed and missing, or NULL. */
static const char *look_up(void *library, nt_driver_functions *functions)
{
#define LOOK_UP(name)                                                                              \
    functions->name = (__typeof__(functions->name))nt_loader_symbol(library, #name);
    NT_DRIVER_NEEDS(LOOK_UP)
    NT_DRIVER_WANTS(LOOK_UP)

#define REQUIRE(name)                                                                              \
    if (!functions->name)                                                                          \
        return #name;
    NT_DRIVER_NEEDS(REQUIRE)
    return NULL;
}

bool nt_driver_load(void)
{
    if (loaded)
        return true;
    void *library = nt_loader_loaded("libcuda.so.1");
    if (!library)
        return false;

    nt_driver_functions functions;
    const char *missing = look_up(library, &functions);
    if (missing) {
        if (nt_tracer_start())
            nt_tracer_stop("the driver lacks %s: one for CUDA 12 or later is needed", missing);
        return false;
    }
    nt_lock();
    if (!loaded)
        nt_driver = functions;
    loaded = true;
    nt_unlock();
    return true;
}

bool nt_driver_is_fatal(CUresult status)
{
    switch (status) {
    case CUDA_ERROR_ECC_UNCORRECTABLE:
    case CUDA_ERROR_ILLEGAL_ADDRESS:
    case CUDA_ERROR_LAUNCH_TIMEOUT:
    case CUDA_ERROR_ASSERT:
    case CUDA_ERROR_HARDWARE_STACK_ERROR:
    case CUDA_ERROR_ILLEGAL_INSTRUCTION:
    case CUDA_ERROR_MISALIGNED_ADDRESS:
    case CUDA_ERROR_INVALID_ADDRESS_SPACE:
    case CUDA_ERROR_INVALID_PC:
    case CUDA_ERROR_LAUNCH_FAILED:
        return true;
    default:
        return false;
    }
}

static bool is_an_answer(CUresult status)
{
    switch (status) {
    case CUDA_SUCCESS:
    case CUDA_ERROR_INVALID_VALUE:
    case CUDA_ERROR_INVALID_HANDLE:
    case CUDA_ERROR_INVALID_CONTEXT:
    case CUDA_ERROR_CONTEXT_IS_DESTROYED:
    case CUDA_ERROR_NOT_INITIALIZED:
    case CUDA_ERROR_DEINITIALIZED:
    case CUDA_ERROR_NOT_FOUND:
    case CUDA_ERROR_NOT_PERMITTED:
    case CUDA_ERROR_NOT_SUPPORTED:
        return true;
    default:
        return status >= CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED &&
               status <= CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD;
    }
}

CUresult nt_driver_heed(const char *name, CUresult status)
{
    if (is_an_answer(status) || !nt_tracer_start())
        return status;
    if (nt_driver_is_fatal(status))
        nt_devices_fail();
    nt_tracer_stop("%s failed (CUDA error %d, perhaps from the program's own work)", name, status);
    return status;
}

CUstreamCaptureMode nt_driver_relax_capture(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    NT_DRIVER_CALL(cuThreadExchangeStreamCaptureMode, &mode);
    return mode;
}

void nt_driver_restore_capture(CUstreamCaptureMode mode)
{
    NT_DRIVER_CALL(cuThreadExchangeStreamCaptureMode, &mode);
}

CUresult nt_driver_allocate(CUdeviceptr *memory, size_t bytes)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    CUresult status = NT_DRIVER_CALL(cuThreadExchangeStreamCaptureMode, &mode);
    if (status)
        return status;
    status = nt_driver.cuMemAlloc_v2(memory, bytes);
    nt_driver_restore_capture(mode);
    return status;
}
