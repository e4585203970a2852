#include "tracer/checker/results.h"

#include <string.h>

#include "tracer/base/cache.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"

static uint64_t last_ticket;

typedef struct {
    nt_scratch *scratch;
    uint32_t number;
} collected_slot;

/* The recorder gives these back many at a time, so that it seldom takes the lock. */
static struct {
    _Alignas(NT_CACHE_LINE) collected_slot slots[256];
    unsigned count;
} collected;

/* A stream runs its checks in order, so it can reuse scratch that others must wait for. */
static nt_scratch *find_scratch(nt_device *device, uint32_t stream)
{
    nt_scratch *idle = NULL;
    for (unsigned i = 0; i < device->scratch_count; i++) {
        nt_scratch *scratch = &device->scratches[i];
        if (scratch->leased)
            continue;
        if (scratch->stream == stream)
            return scratch;
        if (!scratch->pending && !idle)
            idle = scratch;
    }
    if (idle || device->scratch_count == NT_MAX_SCRATCHES)
        return idle;
    return &device->scratches[device->scratch_count++];
}

static CUresult allocate_scratch(nt_scratch *scratch, CUstream handle)
{
    CUresult status = nt_driver_allocate(&scratch->memory, NT_CHECK_SCRATCH_BYTES);
    if (status)
        return status;
    return nt_driver.cuMemsetD8Async(scratch->memory, 0, NT_CHECK_SCRATCH_BYTES, handle);
}

nt_scratch *nt_scratch_lease(nt_device *device, uint32_t stream)
{
    nt_scratch *scratch = find_scratch(device, stream);
    if (!scratch)
        return NULL;
    if (!scratch->device)
        scratch->device = device;
    scratch->stream = stream;
    scratch->leased = true;
    return scratch;
}

bool nt_scratch_prepare(nt_scratch *scratch, CUstream handle)
{
    CUresult status = scratch->memory ? CUDA_SUCCESS : allocate_scratch(scratch, handle);
    if (status)
        nt_tracer_stop("cannot get %u KiB of GPU memory for the checks (CUDA error %d)",
                       NT_CHECK_SCRATCH_BYTES >> 10, status);
    return !status;
}

void nt_scratch_return(nt_scratch *scratch)
{
    scratch->leased = false;
}

nt_scan *nt_results_expect(nt_scratch *scratch, nt_check_job *job)
{
    nt_device *device = scratch->device;
    nt_scan *scan = device->free_slot_count ? nt_scan_new() : NULL;
    if (!scan)
        return NULL;
    scan->scratch = scratch;
    scan->slot = device->free_slots[--device->free_slot_count];
    scan->ticket = ++last_ticket;
    scan->has_sample = job->kind == NT_JOB_SAMPLE;
    scratch->pending++;

    job->result = device->results_on_device + scan->slot * sizeof(nt_check_result);
    job->ticket = scan->ticket;
    return scan;
}

/* Needs the lock. */
static void return_slot(nt_scratch *scratch, uint32_t slot)
{
    nt_device *device = scratch->device;
    device->free_slots[device->free_slot_count++] = slot;
    scratch->pending--;
}

void nt_results_cancel(nt_scan *scan)
{
    scan->lost = true;
    if (!scan->scratch)
        return;
    nt_lock();
    return_slot(scan->scratch, scan->slot);
    nt_unlock();
    scan->scratch = NULL;
}

void nt_results_return_slots(void)
{
    if (!collected.count)
        return;
    nt_lock();
    for (unsigned i = 0; i < collected.count; i++)
        return_slot(collected.slots[i].scratch, collected.slots[i].number);
    collected.count = 0;
    nt_unlock();
}

void nt_results_abandon(void)
{
    collected.count = 0;
}

static void release_slot(nt_scan *scan)
{
    collected.slots[collected.count++] = (collected_slot){scan->scratch, scan->slot};
    scan->scratch = NULL;
    if (collected.count == NT_COUNT(collected.slots))
        nt_results_return_slots();
}

static bool collect(nt_scan *scan, bool give_up)
{
    if (!scan || !scan->scratch)
        return true;
    const nt_device *device = scan->scratch->device;
    give_up |= device->dead;
    const nt_check_result *result = &device->results[scan->slot];

    if (__atomic_load_n(&result->ticket, __ATOMIC_ACQUIRE) == scan->ticket) {
        scan->stats = result->stats;
        scan->change = result->change;
        if (scan->has_sample)
            scan->sample = result->sample;
        release_slot(scan);
    } else if (give_up) {
        /* The slot is never reused: the device may yet write to it. */
        scan->lost = true;
        scan->scratch = NULL;
    }
    return !scan->scratch;
}

static void discard(nt_scan **scan)
{
    nt_scan_release(*scan);
    *scan = NULL;
}

static void discard_if_lost(nt_op *op, nt_scan **scan)
{
    if (!*scan || !(*scan)->lost)
        return;
    discard(scan);
    op->lost = true;
    nt_op_unchecked(op, "its results never came from the GPU");
}

static const nt_scan *scan_of_arg(const nt_op *op, const char *arg)
{
    nt_array_each(operand, &op->operands) {
        if (strcmp(operand->arg, arg) == 0)
            return operand->before;
    }
    return NULL;
}

/* Settles what only the results could tell: whether an operand was read, and whether written. */
static void settle_access(const nt_op *op, nt_operand *operand)
{
    const nt_scan *factor = operand->factor ? scan_of_arg(op, operand->factor) : NULL;
    if (factor && factor->stats.zeros == factor->stats.elements) {
        discard(&operand->before);
        operand->unscanned = operand->access == NT_READ;
        if (operand->access == NT_UPDATE)
            operand->access = NT_WRITE;
    }
    if (operand->inferred && operand->after && !operand->after->stats.elements) {
        discard(&operand->after);
        operand->access = NT_READ;
    }
    /* The program reads managed and pinned memory with no call. */
    if (operand->after && operand->host_writable && !operand->in_storage)
        operand->read_back |= nt_stats_kinds(&operand->after->stats) != 0;
}

bool nt_results_collect(nt_op *op, bool give_up)
{
    nt_array_each(operand, &op->operands) {
        if (!collect(operand->before, give_up) || !collect(operand->after, give_up))
            return false;
    }
    nt_array_each(operand, &op->operands) {
        discard_if_lost(op, &operand->before);
        discard_if_lost(op, &operand->after);
    }
    nt_array_each(operand, &op->operands)
        settle_access(op, operand);
    return true;
}
