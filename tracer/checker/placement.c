#include "tracer/checker/placement.h"

#include <math.h>

#include "tracer/base/map.h"
#include "tracer/checker/past.h"
#include "tracer/checker/peers.h"
#include "tracer/checker/samples.h"
#include "tracer/checker/watch.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/regions.h"

static bool wants_scan(const nt_operand *operand)
{
    return operand->format != NT_NO_FORMAT && !operand->unscanned && !operand->pending;
}

bool nt_placement_can_scan(const nt_operand *operand)
{
    return wants_scan(operand) && operand->reachable && !operand->spared;
}

/* The memory that must be live: for an array of pointers, the array. What those point to is
 * read by the call itself. */
static nt_span span_of(const nt_operand *operand, const nt_view *view)
{
    if (operand->indirect)
        return (nt_span){operand->address, operand->address + operand->sizes[0] * sizeof(void *)};
    return nt_view_bytes(view);
}

nt_span nt_placement_span(const nt_operand *operand)
{
    nt_view view = nt_operand_view(operand);
    return span_of(operand, &view);
}

/* The operand's buffer, unless that has been freed during the op. */
static nt_buffer *still_in(const nt_operand *operand)
{
    nt_buffer *buffer = operand->held;
    bool is_gone = !buffer || buffer->is_retired ||
                   nt_buffer_end(buffer, operand->address) == operand->address;
    return is_gone ? NULL : buffer;
}

static nt_buffer *buffer_around(const nt_operand *operand, nt_span span)
{
    nt_buffer *buffer = operand->in_storage ? still_in(operand) : nt_buffer_at(span.begin);
    bool inside = buffer && nt_span_holds(buffer->span, span.begin) && span.begin < span.end &&
                  span.end <= nt_buffer_end(buffer, span.begin);
    /* A storage that nobody vouches for may be only partly mapped. */
    if (inside && buffer->is_storage && !operand->in_storage)
        inside = nt_buffer_is_live(span);
    return inside ? buffer : NULL;
}

/* Sizes come from the program, and nonsense could wrap round to a span that looks small. */
static bool is_plausible(const nt_operand *operand)
{
    double reach = 0;
    double elements = 1;
    for (unsigned i = 0; i < operand->rank; i++) {
        reach += (double)(operand->sizes[i] - 1) * fabs((double)operand->strides[i]);
        elements *= (double)operand->sizes[i];
    }
    return reach < 0x1p50 && elements < 0x1p50;
}

static const char out_of_reach[] = "an operand belongs to another GPU or context";

static const char *why_not_scan(const nt_buffer *buffer, const nt_view *view,
                                const nt_stream *stream)
{
    if (!buffer)
        return "an operand is not in an allocation that the tracer knows";
    if (buffer->memory == NT_MEMORY_HOST)
        return NULL;
    if (!stream)
        return "its stream has no context";
    if (!nt_context_can_read(stream->device->context, buffer))
        return out_of_reach;
    if (!nt_check_supports(view))
        return "an operand is misaligned or has too many dimensions";
    return NULL;
}

static void enter_buffer(const nt_op *op, nt_operand *operand, nt_buffer *buffer, nt_span span)
{
    operand->buffer = buffer->id;
    operand->offset = operand->address - buffer->span.begin;
    operand->bytes = (nt_span){span.begin - buffer->span.begin, span.end - buffer->span.begin};
    operand->host_writable = buffer->host_writable;
    nt_region_label(buffer, span, operand);
    if (buffer->is_storage)
        nt_past_apply(op, operand, buffer);

    bool tells_format = !operand->inferred && !operand->guessed && !operand->read_back;
    if (tells_format && operand->format != NT_NO_FORMAT && !operand->on_host) {
        uint64_t user = nt_hash_pair(op->site->id, (uintptr_t)operand->arg);
        nt_region_learn_extent(buffer, span, operand->format, user);
    }
}

/* A copy may cross between GPUs that cannot read each other's memory. It computes nothing, so its
 * result can wait to be scanned until it is read. */
static bool needs_no_scan(const nt_op *op, nt_operand *operand, nt_scan *known)
{
    if (op->site->source != NT_SOURCE_COPY || operand->access != NT_READ)
        return op->site->source == NT_SOURCE_COPY;
    operand->before = nt_scan_retain(known);
    operand->inherited = known != NULL;
    return known || !operand->read_back;
}

static void inherit(nt_operand *input, nt_scan *known)
{
    input->inherited = known && (!input->wants_sample || known->has_sample);
    if (input->inherited)
        input->before = nt_scan_retain(known);
}

static void place(nt_op *op, nt_operand *operand, const nt_stream *stream, uint64_t world,
                  unsigned *snapshots)
{
    nt_view view = nt_operand_view(operand);
    nt_span span = span_of(operand, &view);
    nt_buffer *buffer = is_plausible(operand) ? buffer_around(operand, span) : NULL;
    operand->view_key = nt_view_key(&view);
    if (buffer && !operand->held)
        nt_buffer_use(operand->held = buffer);
    if (buffer && !operand->indirect)
        enter_buffer(op, operand, buffer, span);
    else if (operand->access & NT_WRITE)
        op->writes_anywhere |= operand->indirect || nt_buffer_at(span.begin);
    if (!wants_scan(operand) || !nt_watch_admits(op, operand))
        return;

    bool compared = nt_placement_is_compared(operand);
    const char *why = why_not_scan(buffer, &view, stream);
    if (!why && compared && *snapshots == NT_CHECK_MAX_JOBS)
        why = "it may write too many tensors";
    if (why == out_of_reach && needs_no_scan(op, operand, nt_known_scan(buffer, operand, world)))
        return;
    if (why || !buffer) {
        nt_op_unchecked(op, why);
        return;
    }
    operand->reachable = true;
    if (!operand->in_storage) {
        operand->pins = true;
        buffer->pins++;
        buffer->read_on_a_guess |= operand->inferred;
    }
    *snapshots += compared;
    operand->wants_sample = nt_sample_is_wanted(operand, &view);
    if ((operand->access & NT_READ) && !compared && !operand->indirect)
        inherit(operand, nt_known_scan(buffer, operand, world));
}

unsigned nt_placement_begin(nt_op *op, size_t first, const nt_stream *stream, uint64_t world)
{
    unsigned snapshots = 0;
    for (size_t i = first; i < op->operands.count; i++) {
        nt_operand *operand = &op->operands.items[i];
        if (operand->on_host && !operand->in_storage)
            operand->reachable = !wants_scan(operand) || nt_watch_admits(op, operand);
        else
            place(op, operand, stream, world, &snapshots);
    }
    return snapshots;
}

static void remember_scan(const nt_operand *operand, uint64_t world, nt_scan *scan)
{
    nt_buffer *buffer = scan && !nt_placement_is_compared(operand) ? still_in(operand) : NULL;
    if (buffer && !operand->indirect)
        nt_known_scans_add(buffer, operand, world, scan);
}

static void note_write(const nt_operand *operand, uint64_t world)
{
    nt_buffer *buffer = still_in(operand);
    if (!buffer || operand->indirect)
        return;
    if (buffer->is_storage && world != NT_EAGER_WORLD)
        nt_storage_follow(buffer);
    if (buffer->is_storage)
        nt_past_note_write(operand, buffer);
    uint64_t base = buffer->span.begin;
    nt_span span = {base + operand->bytes.begin, base + operand->bytes.end};
    if (operand->guessed || (operand->format == NT_NO_FORMAT && !operand->unscanned))
        nt_region_doubt(buffer, span);

    /* What looked like the next tensor may be a slice of this one. */
    if (operand->inferred && !nt_region_at(buffer, span.begin).declared)
        span.end = buffer->span.end;
    nt_known_scans_forget(buffer, (nt_span){operand->bytes.begin, span.end - base});
}

/* Inputs first, since an output may overwrite one. */
static void update_known_scans(const nt_op *op, uint64_t world)
{
    nt_array_each(operand, &op->operands) {
        if (operand->access == NT_READ && !operand->inherited)
            remember_scan(operand, world, operand->before);
    }
    nt_array_each(operand, &op->operands) {
        if (operand->access & NT_WRITE)
            note_write(operand, world);
    }
    nt_array_each(operand, &op->operands)
        remember_scan(operand, world, operand->after);
}

void nt_placement_end(nt_op *op, uint64_t world)
{
    update_known_scans(op, world);
    if (op->writes_anywhere || op->why_unchecked || op->raced)
        nt_known_scans_forget_all();

    nt_array_each(operand, &op->operands) {
        if (!operand->held)
            continue;
        operand->held->pins -= operand->pins;
        nt_buffer_end_use(operand->held);
        operand->held = NULL;
    }
}
