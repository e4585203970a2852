#include "tracer/checker/inspection.h"

#include "kernels/host_scan.h"
#include "tracer/checker/placement.h"
#include "tracer/checker/results.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/queue.h"

/* The jobs of one launch, and where each one's scan belongs. */
typedef struct {
    nt_check_job jobs[NT_CHECK_MAX_JOBS];
    nt_scan **scans[NT_CHECK_MAX_JOBS];
    unsigned count;
} batch;

static void enter_context(const nt_inspection *inspection)
{
    if (inspection->borrowed_context)
        nt_driver.cuCtxPushCurrent_v2(inspection->borrowed_context);
}

static void leave_context(const nt_inspection *inspection)
{
    CUcontext popped;
    if (inspection->borrowed_context)
        nt_driver.cuCtxPopCurrent_v2(&popped);
}

/* False if the stream is capturing. */
static bool find_stream(nt_inspection *inspection)
{
    if (nt_stream_is_capturing(inspection->handle))
        return false;
    CUcontext current = NULL;
    nt_driver.cuCtxGetCurrent(&current);
    CUcontext context = nt_stream_context(inspection->handle);

    /* A new thread has no context until cuBLAS gives it one. */
    if (!context && !current)
        context = nt_device_only_context();
    if (!context)
        return true;

    inspection->borrowed_context = context == current ? NULL : context;
    enter_context(inspection);
    bool capturing = !current && nt_stream_is_capturing(inspection->handle);
    nt_device *device = capturing ? NULL : nt_device_prepare(context);
    inspection->stream = device ? nt_stream_of(device, inspection->handle) : NULL;
    leave_context(inspection);
    return !capturing;
}

static void drop(void)
{
    nt_lock();
    nt_known_scans_forget_all();
    nt_unlock();
    nt_queue_count_drop();
}

bool nt_inspection_open(nt_inspection *inspection, nt_source source, const char *name,
                        const void *caller, CUstream handle)
{
    *inspection = (nt_inspection){.handle = handle};
    if (!nt_tracer_start())
        return false;
    if (handle && !(nt_driver_load() && find_stream(inspection)))
        return false;
    if (nt_queue_await_room())
        inspection->op = nt_op_new(nt_site_here(source, name, caller));
    if (!inspection->op) {
        drop();
        return false;
    }
    if (inspection->stream)
        inspection->op->stream = inspection->stream->number;
    return true;
}

/* Gives each job a place for its result. False if there are not enough. */
static bool expect_results(nt_inspection *inspection, batch *pending)
{
    nt_lock();
    bool room = inspection->scratch->device->free_slot_count >= pending->count;
    for (unsigned i = 0; room && i < pending->count; i++)
        room = (*pending->scans[i] = nt_results_expect(inspection->scratch, &pending->jobs[i]));
    nt_unlock();
    return room;
}

static bool enqueue(nt_inspection *inspection, batch *pending)
{
    nt_device *device = inspection->stream->device;
    if (!inspection->scratch)
        inspection->scratch =
            nt_scratch_lease(device, inspection->handle, inspection->stream->number);
    if (!inspection->scratch || !expect_results(inspection, pending))
        return false;

    nt_check_launch launch;
    nt_check_plan(pending->jobs, pending->count, inspection->scratch->memory,
                  device->multiprocessors, &launch);
    void *arguments[] = {launch.argument};
    CUresult status =
        nt_driver.cuLaunchKernel(device->kernels[launch.kernel], launch.blocks, 1, 1,
                                 launch.threads, 1, 1, 0, inspection->handle, arguments, NULL);
    if (nt_driver_is_fatal(status))
        nt_devices_fail();
    if (status)
        nt_tracer_stop("cannot launch a check (CUDA error %d, perhaps from the program's own work)",
                       status);
    return status == CUDA_SUCCESS;
}

static void launch_batch(nt_inspection *inspection, batch *pending)
{
    if (!pending->count)
        return;
    enter_context(inspection);
    bool enqueued = nt_tracer_is_running() && enqueue(inspection, pending);
    leave_context(inspection);

    for (unsigned i = 0; !enqueued && i < pending->count; i++) {
        if (*pending->scans[i])
            nt_results_cancel(*pending->scans[i]);
        inspection->op->lost = true;
        nt_op_unchecked(inspection->op, "its checks could not be enqueued");
    }
    pending->count = 0;
}

static void add_job(nt_inspection *inspection, batch *pending, nt_check_job job, nt_scan **scan)
{
    pending->jobs[pending->count] = job;
    pending->scans[pending->count++] = scan;
    if (pending->count == NT_CHECK_MAX_JOBS)
        launch_batch(inspection, pending);
}

static nt_scan *scan_on_host(const nt_operand *operand)
{
    nt_scan *scan = nt_scan_new();
    nt_view view = nt_operand_view(operand);
    if (scan)
        nt_host_scan(&view, &scan->stats);
    return scan;
}

/* Scans whatever is due on one side of the real call: before it, inputs and the outputs that must
 * be compared; after it, outputs. */
static void scan_operands(nt_inspection *inspection, nt_access side)
{
    batch pending;
    pending.count = 0;
    unsigned share = 0;
    nt_array_each(operand, &inspection->op->operands) {
        nt_scan **scan = side == NT_READ ? &operand->before : &operand->after;
        if (!(operand->access & side) || *scan || !nt_placement_can_scan(operand))
            continue;
        if (operand->on_host) {
            *scan = scan_on_host(operand);
            continue;
        }
        nt_check_job job = {.kind = NT_JOB_SCAN, .view = nt_operand_view(operand)};
        if (nt_placement_is_compared(operand)) {
            job.kind = side == NT_READ ? NT_JOB_SNAPSHOT : NT_JOB_COMPARE;
            job.share = share++;
            job.shares = inspection->snapshots;
        }
        add_job(inspection, &pending, job, scan);
    }
    launch_batch(inspection, &pending);
}

void nt_inspection_before(nt_inspection *inspection)
{
    nt_op *op = inspection->op;
    nt_lock();
    inspection->snapshots = nt_placement_begin(op, inspection->stream);
    if (inspection->stream)
        nt_stream_enter(inspection->stream, op);
    nt_unlock();
    scan_operands(inspection, NT_READ);
}

void nt_inspection_close(nt_inspection *inspection, bool succeeded)
{
    nt_op *op = inspection->op;
    if (!op)
        return;
    op->failed = !succeeded;
    if (succeeded && !op->lost)
        scan_operands(inspection, NT_WRITE);

    nt_lock();
    nt_placement_end(op);
    if (inspection->scratch)
        nt_scratch_return(inspection->scratch);
    nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_OP, .op = op});
    nt_unlock();
    inspection->op = NULL;
}
