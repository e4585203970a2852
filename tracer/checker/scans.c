#include "tracer/checker/scans.h"

#include "kernels/host_scan.h"
#include "tracer/checker/captured_checks.h"
#include "tracer/checker/placement.h"
#include "tracer/checker/results.h"
#include "tracer/checker/samples.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"

/* The jobs of one launch, and where each one's scan belongs. */
typedef struct {
    nt_check_job jobs[NT_CHECK_MAX_JOBS];
    nt_scan **scans[NT_CHECK_MAX_JOBS];
    unsigned count;
} batch;

/* Gives each job a place for its result. False if there are not enough. */
static bool expect_results(nt_inspection *inspection, batch *pending)
{
    nt_device *device = inspection->stream->device;
    nt_lock();
    if (!inspection->scratch)
        inspection->scratch = nt_scratch_lease(device, inspection->stream->number);
    bool room = inspection->scratch && device->free_slot_count >= pending->count;
    for (unsigned i = 0; room && i < pending->count; i++)
        room = (*pending->scans[i] = nt_results_expect(inspection->scratch, &pending->jobs[i]));
    nt_unlock();
    return room;
}

static bool enqueue(nt_inspection *inspection, batch *pending)
{
    if (inspection->capture)
        return nt_capture_checks(inspection->capture, inspection->handle, pending->jobs,
                                 pending->scans, pending->count, inspection->snapshots > 0);
    nt_device *device = inspection->stream->device;
    if (!expect_results(inspection, pending) ||
        !nt_scratch_prepare(inspection->scratch, inspection->handle))
        return false;

    nt_check_launch launch;
    nt_check_plan(pending->jobs, pending->count, inspection->scratch->memory,
                  device->multiprocessors, &launch);
    return nt_device_launch(device, &launch, inspection->handle);
}

static void launch_batch(nt_inspection *inspection, batch *pending)
{
    nt_inspection_enter_context(inspection);
    bool enqueued = nt_tracer_is_running() && enqueue(inspection, pending);
    nt_inspection_leave_context(inspection);

    for (unsigned i = 0; !enqueued && i < pending->count; i++) {
        if (*pending->scans[i])
            nt_results_cancel(*pending->scans[i]);
        inspection->op->lost = true;
        nt_op_unchecked(inspection->op, "its checks could not be enqueued");
    }
    pending->count = 0;
}

/* A job is large, so it is filled in where it lies. */
static nt_check_job *add_job(nt_inspection *inspection, batch *pending, const nt_operand *operand,
                             nt_scan **scan)
{
    if (pending->count == NT_CHECK_MAX_JOBS)
        launch_batch(inspection, pending);
    pending->scans[pending->count] = scan;
    nt_check_job *job = &pending->jobs[pending->count++];
    job->kind = operand->wants_sample ? NT_JOB_SAMPLE : NT_JOB_SCAN;
    job->view = nt_operand_view(operand);
    job->ticket = job->share = job->shares = 0;
    return job;
}

nt_scan *nt_scan_on_host(const nt_operand *operand)
{
    nt_scan *scan = nt_scan_new();
    nt_view view = nt_operand_view(operand);
    if (scan)
        nt_host_scan(&view, &scan->stats);
    if (scan && operand->wants_sample)
        nt_sample_on_host(&view, scan);
    return scan;
}

/* A graph can be updated only to one of the same shape, so what is known of an op's operands must
 * not decide how many nodes it gets. PyTorch never updates one. */
static bool keeps_its_shape(const nt_inspection *inspection)
{
    return inspection->capture && inspection->stream &&
           inspection->op->site->source != NT_SOURCE_ATEN;
}

/* Other host memory will hold something else when the graph runs. */
static bool is_captured_by_value(const nt_operand *operand)
{
    return operand->access == NT_READ && operand->rank == 0;
}

/* Where the operand's scan belongs; NULL if it has one, or is to have none. */
static nt_scan **scan_due(nt_operand *operand, nt_access side)
{
    nt_scan **scan = side == NT_READ ? &operand->before : &operand->after;
    return (operand->access & side) && !*scan && nt_placement_can_scan(operand) ? scan : NULL;
}

void nt_scan_output_early(nt_operand *output)
{
    if (output->on_host && scan_due(output, NT_WRITE))
        output->after = nt_scan_on_host(output);
}

/* From the last to the first. An op goes through its lists the other way, so what one of the two
 * ends with is still in the cache when the other begins. */
static void scan_on_host(nt_inspection *inspection, nt_access side)
{
    for (size_t i = inspection->op->operands.count; i-- > 0;) {
        nt_operand *operand = &inspection->op->operands.items[i];
        nt_scan **scan = operand->on_host ? scan_due(operand, side) : NULL;
        if (scan && (!inspection->capture || is_captured_by_value(operand)))
            *scan = nt_scan_on_host(operand);
    }
}

void nt_scan_operands(nt_inspection *inspection, nt_access side)
{
    scan_on_host(inspection, side);
    if (!inspection->handle)
        return;
    batch pending;
    pending.count = 0;
    unsigned share = 0;
    nt_array_each(operand, &inspection->op->operands) {
        nt_scan **scan = operand->on_host ? NULL : scan_due(operand, side);
        if (!scan)
            continue;
        nt_check_job *job = add_job(inspection, &pending, operand, scan);
        if (nt_placement_is_compared(operand)) {
            job->kind = side == NT_READ ? NT_JOB_SNAPSHOT : NT_JOB_COMPARE;
            job->share = share++;
            job->shares = inspection->snapshots;
        }
    }
    if (pending.count || keeps_its_shape(inspection))
        launch_batch(inspection, &pending);
}
