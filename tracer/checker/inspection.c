#include "tracer/checker/inspection.h"

#include "kernels/host_scan.h"
#include "tracer/checker/placement.h"
#include "tracer/checker/results.h"
#include "tracer/checker/samples.h"
#include "tracer/checker/watch.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/core/situation.h"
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
static bool find_stream(nt_inspection *inspection, CUcontext context)
{
    CUcontext current = NULL;
    nt_driver.cuCtxGetCurrent(&current);
    bool is_default =
        inspection->handle == CU_STREAM_LEGACY || inspection->handle == CU_STREAM_PER_THREAD;
    if (!is_default) {
        if (nt_stream_is_capturing(inspection->handle))
            return false;
        context = nt_stream_context(inspection->handle);
    } else if (!context) {
        /* A new thread has no context until cuBLAS gives it one. */
        context = current ? current : nt_device_only_context();
    }
    if (!context)
        return true;

    inspection->borrowed_context = context == current ? NULL : context;
    enter_context(inspection);
    bool capturing = is_default && nt_stream_is_capturing(inspection->handle);
    nt_device *device = capturing ? NULL : nt_device_prepare(context);
    inspection->stream = device ? nt_stream_of(device, inspection->handle) : NULL;
    leave_context(inspection);
    return !capturing;
}

bool nt_inspection_use_stream(nt_inspection *inspection, CUstream handle, CUcontext context)
{
    inspection->handle = handle;
    return nt_driver_load() && find_stream(inspection, context);
}

static void drop(void)
{
    nt_lock();
    nt_known_scans_forget_all();
    nt_unlock();
    nt_queue_count_drop();
}

/* Takes the site's place in the queue, unless the op must be dropped. */
static bool begin_op(nt_inspection *inspection, const nt_site *site)
{
    inspection->op = nt_queue_await_room() ? nt_op_new(site) : NULL;
    if (inspection->op)
        inspection->op->in_watched_step = nt_watch_is_on();
    else
        drop();
    return inspection->op != NULL;
}

bool nt_inspection_open(nt_inspection *inspection, nt_source source, const char *name,
                        const void *caller, CUstream handle)
{
    *inspection = (nt_inspection){0};
    nt_situation here;
    if (!nt_tracer_start() || nt_tracer_is_paused() ||
        (handle && !nt_inspection_use_stream(inspection, handle, NULL)) ||
        !nt_situation_here(source, name, caller, &here) || !begin_op(inspection, here.site))
        return false;
    inspection->op->phase = here.phase;
    inspection->op->micro_batch = here.micro_batch;
    return true;
}

bool nt_inspection_open_at(nt_inspection *inspection, const nt_site *site)
{
    *inspection = (nt_inspection){0};
    return nt_tracer_start() && !nt_tracer_is_paused() && begin_op(inspection, site);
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
    if (scan && operand->wants_sample)
        nt_sample_on_host(&view, scan);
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
        nt_check_job job = {.kind = operand->wants_sample ? NT_JOB_SAMPLE : NT_JOB_SCAN,
                            .view = nt_operand_view(operand)};
        if (nt_placement_is_compared(operand)) {
            job.kind = side == NT_READ ? NT_JOB_SNAPSHOT : NT_JOB_COMPARE;
            job.share = share++;
            job.shares = inspection->snapshots;
        }
        add_job(inspection, &pending, job, scan);
    }
    launch_batch(inspection, &pending);
}

/* Places the operands that have been added since last time. Needs the lock. */
static void place_operands(nt_inspection *inspection)
{
    nt_op *op = inspection->op;
    inspection->snapshots += nt_placement_begin(op, inspection->placed, inspection->stream);
    inspection->placed = op->operands.count;
}

/* Needs the lock. */
static void enter_stream(nt_inspection *inspection)
{
    if (!inspection->stream || inspection->op->stream)
        return;
    inspection->op->stream = inspection->stream->number;
    nt_stream_enter(inspection->stream, inspection->op);
}

void nt_inspection_before(nt_inspection *inspection)
{
    nt_lock();
    place_operands(inspection);
    if (!inspection->outputs_come_later)
        enter_stream(inspection);
    nt_unlock();
    scan_operands(inspection, NT_READ);
}

static bool gave_birth_on_host(const nt_op *op)
{
    nt_kinds read = 0;
    nt_kinds written = 0;
    nt_array_each(operand, &op->operands) {
        if (operand->on_host && operand->before)
            read |= nt_stats_kinds(&operand->before->stats);
        if (operand->on_host && operand->after)
            written |= nt_stats_kinds(&operand->after->stats);
    }
    return written & ~read;
}

/* Host memory can be written by code that no source sees. So before an op is blamed, the inputs
 * that were taken on trust are read after all. */
static void scan_inherited_inputs(nt_op *op)
{
    nt_array_each(input, &op->operands) {
        bool on_trust = input->inherited || input->spared;
        if (!input->on_host || !on_trust || !input->reachable || input->access != NT_READ)
            continue;
        bool overwritten = false;
        nt_array_each(output, &op->operands)
            overwritten |= (output->access & NT_WRITE) && output->buffer == input->buffer;
        if (overwritten)
            continue;
        nt_scan_release(input->before);
        input->before = scan_on_host(input);
        input->inherited = input->spared = false;
    }
}

/* Needs the lock. */
static void let_go(nt_inspection *inspection)
{
    nt_placement_end(inspection->op);
    if (inspection->scratch)
        nt_scratch_return(inspection->scratch);
    nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_OP, .op = inspection->op});
    inspection->op = NULL;
}

void nt_inspection_close(nt_inspection *inspection, bool succeeded)
{
    nt_op *op = inspection->op;
    if (!op)
        return;
    op->failed = !succeeded;
    if (inspection->outputs_come_later) {
        nt_lock();
        place_operands(inspection);
        enter_stream(inspection);
        nt_unlock();
    }
    if (succeeded && !op->lost)
        scan_operands(inspection, NT_WRITE);
    if (gave_birth_on_host(op))
        scan_inherited_inputs(op);

    nt_lock();
    let_go(inspection);
    nt_unlock();
}

void nt_inspection_discard(nt_inspection *inspection)
{
    /* It still goes to the recorder, which must collect any results that it awaits. */
    inspection->op->discarded = true;
    nt_lock();
    let_go(inspection);
    nt_unlock();
}

void nt_inspection_mark_step(const nt_step_mark *mark)
{
    if (!nt_tracer_start())
        return;
    if (mark->kind != NT_SAME_STEP)
        nt_samples_begin_step();
    nt_watch_begin_step(mark);
    nt_queue_push(&(nt_event){.kind = NT_EVENT_STEP, .step = *mark});
}
