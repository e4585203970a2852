/* What the tracer keeps in each CUDA context: its kernels, and memory for their results. */
#ifndef NT_DEVICE_H
#define NT_DEVICE_H

#include "kernels/check.h"
#include "tracer/checker/driver.h"
#include "tracer/checker/order.h"

#define NT_RESULT_SLOTS  32768
#define NT_MAX_SCRATCHES 64

/* Device memory for the checks of one stream at a time. */
typedef struct nt_scratch {
    struct nt_device *device;
    CUdeviceptr memory;
    uint32_t stream;  /* that used it last */
    unsigned pending; /* results that have not been collected */
    bool leased;      /* to an op that may enqueue more */
} nt_scratch;

typedef struct {
    CUdeviceptr address;
    size_t bytes;
} nt_block;

typedef struct nt_device {
    CUcontext context;
    unsigned long long context_id;
    CUdevice ordinal;
    int multiprocessors;
    char name[128], capability[16], uuid[48];
    CUfunction kernels[NT_CHECK_MAX_KERNELS];
    atomic_bool ready;
    atomic_bool dead; /* results that have not come never will */

    /* Our own pages, mapped into the device, so that they outlive the context. */
    nt_check_result *results;
    CUdeviceptr results_on_device;

    /* The same for graphs, from the first capture on. The counts are of results, in all. */
    nt_check_result *_Atomic ring;
    CUdeviceptr ring_on_device;
    _Atomic uint64_t relayed, collected;

    /* Under the lock. */
    NT_ARRAY(nt_block) spare_blocks; /* of device memory, that captures are done with */
    uint32_t *free_slots;
    unsigned free_slot_count;
    nt_scratch scratches[NT_MAX_SCRATCHES];
    unsigned scratch_count;
    nt_order all_work, blocking_work, legacy_work;

    struct nt_device *next;
} nt_device;

/* The device of a context that is already known, or NULL. */
nt_device *nt_device_find(CUcontext context);

/* The same, but prepares a new one, which must be current. NULL if that fails. */
nt_device *nt_device_prepare(CUcontext context);

/* Maps pages of our own into the current context. */
CUresult nt_device_map_results(size_t count, nt_check_result **results, CUdeviceptr *on_device);

/* The device's context must be current. A failure stops the tracer. */
bool nt_device_launch(const nt_device *device, nt_check_launch *launch, CUstream handle);

/* The context in use, if there is just one. */
CUcontext nt_device_only_context(void);

/* Call once a context has been destroyed. */
void nt_device_retire(CUcontext context);

/* Gives up on pending results after an error that spoils a context. */
void nt_devices_fail(void);

/* For a forked child, which cannot use its parent's contexts. */
void nt_devices_abandon(void);

#endif
