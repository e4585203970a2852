#include "tracer/checker/inspection.h"

#include "tracer/checker/capture.h"
#include "tracer/checker/dump.h"
#include "tracer/checker/placement.h"
#include "tracer/checker/results.h"
#include "tracer/checker/samples.h"
#include "tracer/checker/scans.h"
#include "tracer/checker/watch.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/core/situation.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/queue.h"

void nt_inspection_enter_context(const nt_inspection *inspection)
{
    if (inspection->borrowed_context)
        NT_DRIVER_CALL(cuCtxPushCurrent_v2, inspection->borrowed_context);
}

/* If the push failed, the context on top is the program's. */
void nt_inspection_leave_context(const nt_inspection *inspection)
{
    CUcontext top = inspection->borrowed_context;
    if (!top)
        return;
    NT_DRIVER_CALL(cuCtxGetCurrent, &top);
    if (top == inspection->borrowed_context)
        NT_DRIVER_CALL(cuCtxPopCurrent_v2, &top);
}

/* A stream that joined the capture may be another context's, and the driver will not say. */
static bool join_capture(nt_inspection *inspection, CUcontext context)
{
    nt_capture *capture = inspection->capture = nt_capture_of(inspection->handle);
    if (!capture)
        return false;
    CUcontext own = capture->origin.device->context;
    if (context == own || inspection->handle == capture->origin_handle)
        inspection->stream = &capture->origin;
    if (inspection->op)
        inspection->op->in_watched_step = false;
    return true;
}

static void borrow_context(nt_inspection *inspection, CUcontext context, CUcontext current)
{
    inspection->borrowed_context = context == current ? NULL : context;
}

/* False if the stream is capturing, and takes no checks. */
static bool find_stream(nt_inspection *inspection, CUcontext context)
{
    CUcontext current = NULL;
    NT_DRIVER_CALL(cuCtxGetCurrent, &current);
    CUstream handle = inspection->handle;
    bool is_default = handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
    /* A new thread has no context until cuBLAS gives it one. */
    if (!context)
        context = current ? current : nt_device_only_context();
    if (is_default && !context)
        return true;

    borrow_context(inspection, is_default ? context : current, current);
    nt_inspection_enter_context(inspection);
    bool capturing = nt_stream_is_capturing(handle);
    bool usable = !capturing || join_capture(inspection, context);
    nt_inspection_leave_context(inspection);
    if (inspection->stream)
        borrow_context(inspection, inspection->stream->device->context, current);
    if (capturing || !(is_default || (context = nt_stream_context(handle))))
        return usable;

    borrow_context(inspection, context, current);
    nt_inspection_enter_context(inspection);
    nt_device *device = nt_device_prepare(context);
    inspection->stream = device ? nt_stream_of(device, handle) : NULL;
    nt_inspection_leave_context(inspection);
    return true;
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
    inspection->op = inspection->capture || nt_queue_await_room() ? nt_op_new(site) : NULL;
    if (!inspection->op) {
        drop();
        return false;
    }
    inspection->op->in_watched_step = !inspection->capture && nt_watch_is_on();
    return true;
}

bool nt_inspection_open(nt_inspection *inspection, nt_source source, const char *name,
                        const void *caller, CUstream handle)
{
    *inspection = (nt_inspection){0};
    nt_situation here;
    if (!nt_tracer_admits_op() || (handle && !nt_inspection_use_stream(inspection, handle, NULL)) ||
        !nt_situation_here(source, name, caller, &here) || !begin_op(inspection, here.site)) {
        nt_capture_release(inspection->capture);
        return false;
    }
    inspection->op->phase = here.phase;
    inspection->op->micro_batch = here.micro_batch;
    return true;
}

bool nt_inspection_open_at(nt_inspection *inspection, const nt_site *site)
{
    *inspection = (nt_inspection){0};
    return nt_tracer_admits_op() && begin_op(inspection, site);
}

static uint64_t world_of(const nt_inspection *inspection)
{
    return inspection->capture ? inspection->capture->id : NT_EAGER_WORLD;
}

void nt_inspection_place(nt_inspection *inspection)
{
    nt_op *op = inspection->op;
    inspection->snapshots +=
        nt_placement_begin(op, inspection->placed, inspection->stream, world_of(inspection));
    inspection->placed = op->operands.count;
}

static void finish_placing(nt_inspection *inspection, bool has_all_operands)
{
    nt_op *op = inspection->op;
    bool enters_stream =
        has_all_operands && inspection->stream && !inspection->capture && !op->stream;
    if (!enters_stream && inspection->placed == op->operands.count)
        return;
    nt_lock();
    nt_inspection_place(inspection);
    if (enters_stream) {
        op->stream = inspection->stream->number;
        nt_stream_enter(inspection->stream, op);
    }
    nt_unlock();
}

void nt_inspection_before(nt_inspection *inspection)
{
    finish_placing(inspection, !inspection->outputs_come_later);
    nt_dump_if_due(inspection);
    nt_scan_operands(inspection, NT_READ);
}

void nt_inspection_set_aside(nt_inspection *inspection)
{
    nt_lock();
    if (inspection->scratch)
        nt_scratch_return(inspection->scratch);
    inspection->scratch = NULL;
    nt_unlock();
}

static bool gave_birth_on_host(const nt_op *op)
{
    nt_kinds born = 0;
    nt_array_each(operand, &op->operands) {
        if (operand->on_host && operand->after)
            born |= nt_stats_kinds(&operand->after->stats);
    }
    if (!born)
        return false;
    nt_array_each(operand, &op->operands) {
        if (operand->on_host && operand->before)
            born &= ~nt_stats_kinds(&operand->before->stats);
    }
    return born;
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
        input->before = nt_scan_on_host(input);
        input->inherited = input->spared = false;
    }
}

/* Needs the lock. */
static void let_go(nt_inspection *inspection)
{
    nt_placement_end(inspection->op, world_of(inspection));
    if (inspection->scratch)
        nt_scratch_return(inspection->scratch);
    if (inspection->capture)
        nt_capture_add_op(inspection->capture, inspection->op);
    else
        nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_OP, .op = inspection->op});
    nt_capture_release(inspection->capture);
    inspection->op = NULL;
}

void nt_inspection_close(nt_inspection *inspection, bool succeeded)
{
    nt_op *op = inspection->op;
    if (!op)
        return;
    op->failed = !succeeded;
    if (inspection->outputs_come_later)
        finish_placing(inspection, true);
    if (succeeded && !op->lost)
        nt_scan_operands(inspection, NT_WRITE);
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
    nt_event event = {.kind = NT_EVENT_STEP, .step = *mark};
    event.step.first_buffer = nt_buffer_new_id();
    nt_queue_push(&event);
}
