/* The shim's side of the bridge to the PyTorch adapter. */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/cache.h"
#include "tracer/base/heap.h"
#include "tracer/base/pool.h"
#include "tracer/checker/dump.h"
#include "tracer/checker/scans.h"
#include "tracer/core/lock.h"
#include "tracer/core/names.h"
#include "tracer/core/regions.h"
#include "tracer/core/situation.h"
#include "tracer/hooks/call.h"
#include "tracer/pytorch/bridge.h"
#include "tracer/recorder/queue.h"

#define NO_DEVICE (-1)

typedef struct {
    nt_inspection inspection;
    nt_op *outer; /* that this thread's CUDA calls belonged to before */
    int device;
    bool capturing;
} open_op;

static_assert(sizeof(open_op) <= sizeof(nt_bridge_op), "the adapter leaves too little room");

static const nt_site *bridge_site(const nt_place *place)
{
    nt_site *site = calloc(1, sizeof *site + place->depth * sizeof(nt_frame));
    if (!site)
        return NULL;
    *site = (nt_site){.source = place->source,
                      .name = nt_name(place->name),
                      .fused = nt_name(place->fused),
                      .module = nt_name(place->module),
                      .forward = place->forward,
                      .node = nt_name(place->node),
                      .depth = place->depth};
    for (unsigned i = 0; i < place->depth; i++) {
        const nt_python_frame *frame = &place->stack[i];
        site->stack[i] = (nt_frame){.file = nt_name(frame->file ? frame->file : "?"),
                                    .function = nt_name(frame->function),
                                    .line = frame->line};
    }
    return nt_site_adopt(site);
}

/* Needs the lock. */
static nt_buffer *enter_storage(const nt_storage *storage)
{
    if (*storage->entry && (*storage->entry)->id != storage->id)
        nt_storage_retire(*storage->entry);
    nt_buffer *buffer = *storage->entry;
    if (!buffer) {
        nt_span span = {(uintptr_t)storage->data, (uintptr_t)storage->data + storage->bytes};
        buffer = nt_storage_add(storage->entry, storage->id, span, storage->device == NO_DEVICE);
        if (!buffer)
            return NULL;
        buffer->owner = storage->owner;
        buffer->is_live = storage->is_live;
    }
    buffer->host_writable |= storage->shared;
    return buffer;
}

/* Whether the tensor is the whole of its storage, in row-major order. */
static bool fills_storage(const nt_tensor *tensor)
{
    int64_t stride = 1;
    for (unsigned i = tensor->rank; i-- > 0; stride *= tensor->sizes[i]) {
        if (tensor->sizes[i] > 1 && tensor->strides[i] != stride)
            return false;
    }
    return (uint64_t)stride * nt_format_bytes(tensor->format) == tensor->storage.bytes;
}

/* The first tensor seen in a storage tells what an extension's bare pointers into it point to.
 * Bytes tell nothing: a workspace is allocated as bytes. Needs the lock. */
static void declare_contents(nt_buffer *buffer, const nt_tensor *tensor)
{
    if (tensor->format == NT_UINT8 || tensor->format == NT_INT8)
        return;
    int64_t elements = (int64_t)tensor->storage.bytes / nt_format_bytes(tensor->format);
    nt_declaration contents = {.format = tensor->format, .rank = 1, .sizes = {elements}};
    if (fills_storage(tensor)) {
        contents.rank = tensor->rank;
        memcpy(contents.sizes, tensor->sizes, sizeof contents.sizes);
    }
    nt_region_declare(buffer, buffer->span, &contents);
}

/* Needs the lock. */
static nt_buffer *enter_tensor(const nt_tensor *tensor)
{
    bool is_new = tensor->storage.device != NO_DEVICE && !*tensor->storage.entry;
    nt_buffer *buffer = enter_storage(&tensor->storage);
    if (buffer && is_new) {
        declare_contents(buffer, tensor);
        /* Compiled code allocates with no op. */
        buffer->past.blank = tensor->access == NT_UPDATE;
    }
    return buffer;
}

/* Needs the lock. */
static void describe(nt_operand *operand, const nt_tensor *tensor, nt_buffer *buffer)
{
    *operand = (nt_operand){
        .arg = tensor->arg,
        .name = tensor->name,
        .list_position = tensor->list_position,
        .role = tensor->role,
        .access = tensor->access,
        .format = tensor->format,
        .address = (uintptr_t)tensor->storage.data + tensor->offset,
        .rank = tensor->rank,
        .on_host = tensor->storage.device == NO_DEVICE,
        .read_back = tensor->use == NT_TENSOR_READ_BACK,
        .asserted = tensor->use == NT_TENSOR_ASSERTED,
        .sampled = tensor->use == NT_TENSOR_SAMPLED,
        .blank = tensor->use == NT_TENSOR_BLANK,
        .unscanned = tensor->use == NT_TENSOR_BLANK,
        .pending = tensor->use == NT_TENSOR_PENDING,
        .scattered = tensor->use == NT_TENSOR_SCATTERED,
        .in_storage = true,
        .buffer = tensor->storage.id,
        .held = buffer,
    };
    for (unsigned i = 0; i < tensor->rank; i++) {
        operand->sizes[i] = tensor->sizes[i];
        operand->strides[i] = tensor->strides[i];
    }
    if (!buffer)
        return;
    nt_buffer_use(buffer);
    if (buffer->latest_scan.scan)
        nt_prefetch_for_writing(buffer->latest_scan.scan, 1);
}

/* Needs the lock. */
static void prefetch_buffers(const nt_tensor *tensors, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (*tensors[i].storage.entry)
            nt_prefetch_for_writing(*tensors[i].storage.entry, offsetof(nt_buffer, learnt));
    }
}

/* An op's checks run on the GPU of its first CUDA tensor. A copy to another GPU leaves its result
 * to be checked when that is first read. */
static void add_tensors(open_op *open, const nt_tensor *tensors, size_t count, CUstream stream)
{
    bool meets_device = false;
    CUcontext context = NULL;
    nt_lock();
    prefetch_buffers(tensors, count);
    for (const nt_tensor *tensor = tensors; count && tensor < tensors + count; tensor++) {
        nt_buffer *buffer = enter_tensor(tensor);
        int device = tensor->storage.device;
        if (device != NO_DEVICE && open->device == NO_DEVICE) {
            open->device = device;
            meets_device = true;
            context = buffer ? (CUcontext)buffer->context : NULL;
        }
        nt_operand *operand = nt_op_append(open->inspection.op);
        if (!operand)
            continue;
        describe(operand, tensor, buffer);
        operand->pending |= device != NO_DEVICE && device != open->device;
    }
    if (!meets_device && !open->capturing)
        nt_inspection_place(&open->inspection);
    nt_unlock();

    if (meets_device) {
        CUstream handle = stream ? stream : CU_STREAM_LEGACY;
        open->capturing = !nt_inspection_use_stream(&open->inspection, handle, context);
    }
}

static bool bridge_begin(nt_bridge_op *room, const nt_op_start *start)
{
    open_op *open = (open_op *)room;
    if (!nt_inspection_open_at(&open->inspection, start->site))
        return false;
    nt_op *op = open->inspection.op;
    if (start->phase != NT_PHASE_SETUP)
        nt_heap_set_aside();
    op->phase = start->phase;
    op->micro_batch = start->micro_batch;
    op->described = true;
    op->pairwise = start->pairwise;
    nt_op_expect(op, start->tensor_count + start->outputs_expected);
    for (size_t i = 0; i < start->scalar_count; i++)
        nt_op_add_scalar(op, start->scalars[i]);

    open->device = NO_DEVICE;
    open->capturing = false;
    open->inspection.outputs_come_later = true;
    add_tensors(open, start->tensors, start->tensor_count, start->stream);
    if (!open->capturing)
        nt_inspection_before(&open->inspection);
    open->outer = nt_calls_belong_to(op);
    return true;
}

static void bridge_discard(nt_bridge_op *room)
{
    open_op *open = (open_op *)room;
    nt_calls_belong_to(open->outer);
    nt_inspection_discard(&open->inspection);
}

static void bridge_scan_early(nt_bridge_op *room, size_t index)
{
    open_op *open = (open_op *)room;
    nt_op *op = open->inspection.op;
    if (!open->inspection.handle && !op->why_unchecked && index < op->operands.count)
        nt_scan_output_early(&op->operands.items[index]);
}

static void drop_early_scans(nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        nt_scan_release(operand->after);
        operand->after = NULL;
    }
}

static void bridge_end(nt_bridge_op *room, const nt_op_end *end)
{
    open_op *open = (open_op *)room;
    nt_op *op = open->inspection.op;
    if (end->wrote_again || end->raised || !end->updates_intact)
        drop_early_scans(op);
    nt_array_each(input, &op->operands)
        input->reachable &= input->access == NT_READ ? end->inputs_intact : end->updates_intact;
    if (end->why_unchecked)
        nt_op_unchecked(op, end->why_unchecked);
    add_tensors(open, end->outputs, end->output_count, end->stream);
    if (open->capturing) {
        bridge_discard(room);
        return;
    }
    nt_calls_belong_to(open->outer);
    nt_inspection_close(&open->inspection, !end->raised);
}

static void bridge_declare(const nt_storage *storage, uint64_t offset, uint64_t bytes,
                           nt_format format, const char *name, nt_role role)
{
    /* The adapter names its operands itself, and no CUDA call looks into a storage on the host. */
    if (storage->device == NO_DEVICE && bytes == storage->bytes && name && role)
        return;
    if (!bytes || offset > storage->bytes || bytes > storage->bytes - offset || !nt_tracer_start())
        return;
    nt_declaration declaration = {
        name, format, role, 1, {(int64_t)bytes / nt_format_bytes(format)}};
    uint64_t address = (uintptr_t)storage->data + offset;
    nt_lock();
    nt_buffer *buffer = enter_storage(storage);
    bool changed =
        buffer && nt_region_declare(buffer, (nt_span){address, address + bytes}, &declaration);

    /* The name of a whole storage is on every operand in it, and needs no record. */
    nt_named_region *region = changed && bytes < storage->bytes ? malloc(sizeof *region) : NULL;
    if (region) {
        *region = (nt_named_region){storage->id, offset, bytes, format, name, role};
        nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_REGION, .region = region});
    }
    nt_unlock(); /* NOLINT(clang-analyzer-unix.Malloc): the queue owns the region */
}

static void bridge_storages_freed(nt_buffer **const *entries, size_t count)
{
    nt_lock();
    for (size_t i = 0; i < count; i++) {
        if (*entries[i])
            nt_storage_retire(*entries[i]);
    }
    nt_unlock();
}

static void bridge_step(const int64_t *number, nt_step_kind kind)
{
    nt_step_mark mark = {number ? *number : 0, .numbered = number != NULL, .kind = kind};
    nt_inspection_mark_step(&mark);
}

static void bridge_fact(const char *name, double value)
{
    nt_queue_push(&(nt_event){.kind = NT_EVENT_FACT, .fact = {name, value}});
}

static void bridge_died(const char *exception)
{
    nt_queue_push(&(nt_event){.kind = NT_EVENT_DEATH, .exception = nt_name(exception)});
}

static void bridge_warn(const char *message)
{
    nt_tracer_start();
    nt_tracer_tell(message);
}

NT_EXPORT extern const nt_bridge nantrace_bridge;
const nt_bridge nantrace_bridge = {
    .name = nt_name,
    .allocate = nt_pool_allocate,
    .free = nt_pool_free,
    .site = bridge_site,
    .begin = bridge_begin,
    .scan_early = bridge_scan_early,
    .end = bridge_end,
    .discard = bridge_discard,
    .locate_calls_with = nt_situation_use,
    .new_storage_id = nt_buffer_new_id,
    .storages_freed = bridge_storages_freed,
    .declare = bridge_declare,
    .step = bridge_step,
    .fact = bridge_fact,
    .died = bridge_died,
    .warn = bridge_warn,
    .pause = nt_tracer_pause,
    .dump_is_due = nt_dump_is_due,
};
