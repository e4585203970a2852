#include "tracer/checker/past.h"

#include <string.h>

#include "tracer/checker/samples.h"
#include "tracer/core/known_scans.h"

#define LEAST_CACHE_BYTES (4 << 20)
#define SMALL_PART        32 /* a patch is less than the whole by this factor */
#define LEAST_PATCHES     3
#define FIRST_SCANS       3
#define SCAN_PERIOD       61 /* prime, so that writers and readers each get their turn */

static bool has_trained;

static uint64_t bytes_in(const nt_operand *operand)
{
    nt_view view = nt_operand_view(operand);
    return nt_view_elements(&view) * nt_format_bytes(operand->format);
}

/* Whether the op is someone's own kernel, of which only the signature is known. */
static bool is_opaque(const nt_op *op)
{
    nt_source source = op->site->source;
    return source == NT_SOURCE_LAUNCH ||
           (source == NT_SOURCE_ATEN && strncmp(op->site->name, "aten::", strlen("aten::")) != 0);
}

/* Whether all the floats that the op only reads are few beside `whole`, and there are some. */
static bool dwarfs_inputs(const nt_op *op, const nt_operand *whole)
{
    uint64_t limit = bytes_in(whole) / SMALL_PART;
    bool found = false;
    nt_array_each(other, &op->operands) {
        if (other == whole || !nt_format_is_float(other->format))
            continue;
        bool is_small = bytes_in(other) <= limit;
        if (!is_small && other->access == NT_READ)
            return false;
        found |= is_small;
    }
    return found;
}

static bool may_be_cache(const nt_operand *operand)
{
    return (operand->role == NT_NO_ROLE || operand->role == NT_ROLE_MODULE_BUFFER) &&
           nt_format_is_float(operand->format) && bytes_in(operand) >= LEAST_CACHE_BYTES;
}

/* An opaque kernel that updates a large tensor from small ones may be writing a cache. That is
 * believed only of a tensor that outlives its step, and not in training, where it may be state. */
static bool is_patch(const nt_op *op, const nt_operand *operand)
{
    if (operand->access != NT_UPDATE)
        return false;
    bool may_patch = !has_trained && is_opaque(op) && nt_storage_outlives_step(operand->buffer);
    return (operand->scattered || may_patch) && may_be_cache(operand) && dwarfs_inputs(op, operand);
}

static bool is_due(nt_past *past)
{
    unsigned visit = past->visits++;
    return visit < FIRST_SCANS || visit % SCAN_PERIOD == 0;
}

static void apply_to_patch(nt_operand *operand, nt_past *past)
{
    operand->patch = true;
    if (past->patches < LEAST_PATCHES)
        return;
    if (operand->scattered) {
        /* It can only move values in, and those are scanned as its inputs. */
        operand->access = NT_WRITE;
        operand->spared = true;
    } else if (!is_due(past)) {
        operand->spared = operand->inferred = true;
    }
}

static bool may_fill(const nt_op *op, const nt_operand *operand)
{
    return operand->access == NT_UPDATE && operand->format != NT_NO_FORMAT && !operand->guessed &&
           is_opaque(op);
}

void nt_past_apply(const nt_op *op, nt_operand *operand, nt_buffer *storage)
{
    nt_past *past = &storage->past;
    has_trained |= op->phase == NT_PHASE_BACKWARD;

    if (is_patch(op, operand)) {
        apply_to_patch(operand, past);
    } else if (past->blank && may_fill(op, operand)) {
        operand->access = NT_WRITE;
        operand->inferred = false;
    } else if (operand->access == NT_READ && past->patches >= LEAST_PATCHES) {
        bool is_judged = operand->asserted || operand->read_back || operand->sampled;
        operand->spared = !is_judged && may_be_cache(operand) &&
                          !nt_known_scan(storage, operand, NT_EAGER_WORLD) && !is_due(past);
    }
}

void nt_past_note_write(const nt_operand *operand, nt_buffer *storage)
{
    uint64_t whole = storage->span.end - storage->span.begin;
    if (operand->patch || (whole >= LEAST_CACHE_BYTES && bytes_in(operand) <= whole / SMALL_PART)) {
        storage->past.blank = false;
        storage->past.patches++;
    } else {
        storage->past = (nt_past){.blank = operand->blank && operand->offset == 0};
    }
}
