#include "tracer/checker/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tracer/base/clock.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/queue.h"

#define RESULT_BYTES (NT_RESULT_SLOTS * sizeof(nt_check_result))

/* Devices are added under the lock and never freed, so the list can be read without it. */
static nt_device *_Atomic devices;

static nt_device *with_id(unsigned long long context_id)
{
    nt_device *device = devices;
    while (device && (device->context_id != context_id || device->dead))
        device = device->next;
    return device;
}

nt_device *nt_device_find(CUcontext context)
{
    unsigned long long id;
    nt_device *device =
        NT_DRIVER_CALL(cuCtxGetId, context, &id) == CUDA_SUCCESS ? with_id(id) : NULL;
    return device && device->ready ? device : NULL;
}

/* As nvidia-smi writes it. Unlike the ordinal, it does not depend on CUDA_VISIBLE_DEVICES. */
static void find_uuid(nt_device *device)
{
    CUuuid uuid;
    if (!nt_driver.cuDeviceGetUuid_v2 || nt_driver.cuDeviceGetUuid_v2(&uuid, device->ordinal))
        return;
    char *end = stpcpy(device->uuid, "GPU");
    for (size_t i = 0; i < sizeof uuid.bytes; i++) {
        bool begins_group = i % 2 == 0 && i != 2 && i <= 10;
        end += sprintf(end, "%s%02x", begins_group ? "-" : "", (unsigned char)uuid.bytes[i]);
    }
}

static CUresult describe(nt_device *device)
{
    int major = 0;
    int minor = 0;
    const struct {
        CUdevice_attribute attribute;
        int *value;
    } queries[] = {
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, &device->multiprocessors},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, &major},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, &minor},
    };
    CUresult status = nt_driver.cuCtxGetDevice(&device->ordinal);
    for (size_t i = 0; !status && i < NT_COUNT(queries); i++)
        status =
            nt_driver.cuDeviceGetAttribute(queries[i].value, queries[i].attribute, device->ordinal);
    snprintf(device->capability, sizeof device->capability, "%d.%d", major, minor);
    if (status)
        return status;
    find_uuid(device);
    return nt_driver.cuDeviceGetName(device->name, sizeof device->name - 1, device->ordinal);
}

/* All kernels are loaded now: loading one later could deadlock against a kernel that waits. */
static CUresult load_kernels(nt_device *device)
{
    CUmodule module;
    CUresult status = nt_driver.cuModuleLoadData(&module, nt_check_image);
    for (unsigned i = 0; !status && i < nt_check_kernel_count; i++)
        status =
            nt_driver.cuModuleGetFunction(&device->kernels[i], module, nt_check_kernel_names[i]);
    return status;
}

CUresult nt_device_map_results(size_t count, nt_check_result **results, CUdeviceptr *on_device)
{
    size_t bytes = count * sizeof **results;
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    /* Copy-on-write after a fork would part us from the pages that the device writes. */
    madvise(pages, bytes, MADV_DONTFORK);
    CUresult status = nt_driver.cuMemHostRegister_v2(pages, bytes, CU_MEMHOSTREGISTER_DEVICEMAP);
    if (status) {
        munmap(pages, bytes);
        return status;
    }
    *results = pages;
    return nt_driver.cuMemHostGetDevicePointer_v2(on_device, pages, 0);
}

static CUresult map_results(nt_device *device)
{
    device->free_slots = calloc(NT_RESULT_SLOTS, sizeof *device->free_slots);
    if (!device->free_slots)
        return CUDA_ERROR_OUT_OF_MEMORY;
    for (uint32_t slot = NT_RESULT_SLOTS; slot-- > 0;)
        device->free_slots[device->free_slot_count++] = slot;
    return nt_device_map_results(NT_RESULT_SLOTS, &device->results, &device->results_on_device);
}

static bool set_up(nt_device *device)
{
    static const struct {
        CUresult (*run)(nt_device *);
        const char *aim, *remedy;
    } stages[] = {
        {describe, "query the GPU", "run `nantrace doctor`"},
        {load_kernels, "load the check kernels",
         "build nantrace with an nvcc that knows this GPU and is no newer than the driver"},
        {map_results, "map memory for the checks' results", "raise `ulimit -l`"},
    };
    for (size_t i = 0; i < NT_COUNT(stages); i++) {
        CUresult status = stages[i].run(device);
        if (status) {
            nt_tracer_stop("cannot %s (CUDA error %d): %s", stages[i].aim, status,
                           stages[i].remedy);
            return false;
        }
    }
    nt_queue_push(&(nt_event){.kind = NT_EVENT_DEVICE, .device = device});
    return true;
}

/* Returns the context's device, and says whether this thread added it and so must set it up. */
static nt_device *claim(CUcontext context, unsigned long long id, bool *added)
{
    nt_lock();
    nt_device *device = with_id(id);
    *added = !device && (device = calloc(1, sizeof *device));
    if (*added) {
        device->context = context;
        device->context_id = id;
        device->next = devices;
        devices = device;
    }
    nt_unlock();
    return device;
}

nt_device *nt_device_prepare(CUcontext context)
{
    unsigned long long id;
    if (NT_DRIVER_CALL(cuCtxGetId, context, &id))
        return NULL;
    bool added = false;
    nt_device *device = with_id(id);
    if (!device && !(device = claim(context, id, &added)))
        return NULL;

    if (added) {
        CUstreamCaptureMode mode = nt_driver_relax_capture();
        device->ready = set_up(device);
        device->dead = !device->ready;
        nt_driver_restore_capture(mode);
    }
    while (!device->ready && !device->dead)
        nt_nap_microseconds(100);
    return device->ready ? device : NULL;
}

bool nt_device_launch(const nt_device *device, nt_check_launch *launch, CUstream handle)
{
    void *arguments[] = {launch->argument};
    CUresult status =
        nt_driver.cuLaunchKernel(device->kernels[launch->kernel], launch->blocks, 1, 1,
                                 launch->threads, 1, 1, 0, handle, arguments, NULL);
    if (nt_driver_is_fatal(status))
        nt_devices_fail();
    if (status)
        nt_tracer_stop("cannot launch a check (CUDA error %d, perhaps from the program's own work)",
                       status);
    return status == CUDA_SUCCESS;
}

CUcontext nt_device_only_context(void)
{
    CUcontext only = NULL;
    for (nt_device *device = devices; device; device = device->next) {
        if (device->dead)
            continue;
        if (only)
            return NULL;
        only = device->context;
    }
    return only;
}

void nt_device_retire(CUcontext context)
{
    nt_lock();
    for (nt_device *device = devices; device; device = device->next) {
        if (device->context != context || device->dead)
            continue;
        device->dead = true;
        if (device->free_slot_count == NT_RESULT_SLOTS) {
            munmap(device->results, RESULT_BYTES);
            free(device->free_slots);
            device->free_slot_count = 0;
        }
        if (device->ring && device->collected == device->relayed)
            munmap(device->ring, NT_RELAY_RING_RESULTS * sizeof(nt_check_result));
    }
    nt_unlock();
}

void nt_devices_fail(void)
{
    for (nt_device *device = devices; device; device = device->next)
        device->dead = true;
}

void nt_devices_abandon(void)
{
    devices = NULL;
}
