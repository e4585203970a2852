#include "tracer/recorder/triggers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/checker/watch.h"
#include "tracer/recorder/births.h"

/* A program with no steps is all first step. */
#define MAX_OPENING_OPS 32768
#define MAX_SIGHTINGS   (1 << 18)
#define MAX_WAYS        4096

typedef struct {
    uint64_t id, count, written_count, last_step;
} way;

static bool is_in_written_step(nt_recording *recording, const nt_op *op)
{
    const nt_settings *settings = &recording->settings;
    if (nt_settings_ask_for(settings, op->step, op->numbered ? &op->number : NULL))
        return true;
    /* PyTorch's set-up is long and dull, and is all that a data loader's worker ever does. */
    bool is_dull = recording->steps.has_framework && !nt_steps_begun(&recording->steps);
    if (op->step == 0 && !is_dull)
        return recording->opening_ops++ < MAX_OPENING_OPS;
    return op->step + 1 == recording->troubled_until && !is_dull;
}

static bool is_new(nt_map *seen, uint64_t key)
{
    return seen->count < MAX_SIGHTINGS && nt_map_add(seen, key);
}

static bool has_new_shape(nt_recording *recording, const nt_op *op)
{
    uint64_t key = nt_hash(0, op->site->id);
    uint64_t size_classes = 0;
    uint64_t formats = 0;
    nt_array_each(operand, &op->operands) {
        const nt_scan *scan = operand->after ? operand->after : operand->before;
        formats |= UINT64_C(1) << operand->format;
        if (scan && !operand->inferred)
            size_classes |= scan->stats.elements;
    }
    unsigned largest = size_classes ? 64 - __builtin_clzll(size_classes) : 0;
    return is_new(&recording->shapes_seen, nt_hash(nt_hash(key, formats), largest));
}

/* The biased exponent of a double, which is 0 for zero. */
static uintptr_t exponent_of(double magnitude)
{
    uint64_t bits;
    memcpy(&bits, &magnitude, sizeof bits);
    return bits >> 52 & 0x7FF;
}

static bool has_new_exponent(nt_recording *recording, const nt_op *op)
{
    uintptr_t highest = 0;
    nt_array_each(output, &op->operands) {
        uintptr_t exponent =
            output->after ? exponent_of(nt_stats_magnitude(&output->after->stats)) : 0;
        highest = exponent > highest ? exponent : highest;
    }
    return highest > (uintptr_t)nt_map_get(&recording->exponents, op->site->id) &&
           nt_map_put(&recording->exponents, op->site->id, (void *)highest);
}

static void write_with_writers(nt_recording *recording, nt_op *op)
{
    nt_array_each(input, &op->operands) {
        nt_op *writer = input->writer ? nt_provenance_writer(&recording->provenance, input) : NULL;
        if (writer)
            nt_write_op(&recording->file, writer, NT_ROUTINE);
    }
    nt_write_op(&recording->file, op, NT_ROUTINE);
}

static bool is_new_sighting(nt_recording *recording, const nt_op *op)
{
    nt_kinds carried = 0;
    nt_kinds wrote = 0;
    nt_array_each(operand, &op->operands) {
        carried |= operand->carried;
        wrote |= operand->wrote;
    }
    uint64_t key = nt_hash(nt_hash_pair(op->site->id, op->fingerprint), carried << 8 | wrote);
    return is_new(&recording->sightings, key);
}

/* Of what the program reads back, only what some op made counts: a buffer may be read whole
 * although only part of it was ever written. */
static nt_kinds kinds_read_back(const nt_operand *operand)
{
    nt_kinds kinds = 0;
    nt_each_kind(kind, operand->before ? operand->carried : 0) {
        const nt_carry *carry = &operand->carries[kind];
        if (operand->in_storage || (carry->birth_count && !(carry->doubtful && operand->guessed)))
            kinds |= 1U << kind;
    }
    return kinds;
}

/* Names what the operand's non-finite values have reached, if anything, and gives their kinds. */
static const char *reached_by(const nt_operand *operand, nt_kinds *kinds)
{
    if (operand->asserted) {
        *kinds = operand->before ? operand->carried : 0;
        return operand->role == NT_ROLE_LOSS ? nt_role_names[NT_ROLE_LOSS] : "check";
    }
    if (operand->read_back) {
        *kinds = operand->after ? operand->wrote : kinds_read_back(operand);
        return "read-back";
    }
    if (operand->sampled) {
        *kinds = operand->before ? operand->carried & 1U << NT_NAN : 0;
        return "sampling";
    }
    /* PyTorch's gradients are named only once they are written, so reading one counts too. */
    bool reads_gradient = operand->role == NT_ROLE_GRADIENT && operand->before && !operand->after;
    *kinds = reads_gradient ? operand->carried : operand->wrote;
    return nt_role_names[operand->role];
}

static void write_repeats(nt_file *file, way *taken)
{
    if (!taken || taken->count == taken->written_count)
        return;
    taken->written_count = taken->count;
    nt_json *record = nt_json_record("repeat");
    nt_json_put_count(record, "way", taken->id);
    nt_json_put_count(record, "count", taken->count);
    nt_json_put(record, "last_step", nt_json_count(taken->last_step));
    nt_file_write(file, record);
}

static void write_step_so_far(nt_recording *recording)
{
    nt_array_each(op, &recording->steps.window)
        nt_write_op(&recording->file, *op, NT_ROUTINE);
}

static void write_new_way(nt_recording *recording, const way *taken, nt_op *op,
                          const nt_operand *operand)
{
    nt_file *file = &recording->file;
    nt_steps_settle(&recording->steps);
    recording->troubled_until = op->step + 1;
    nt_lineage_write(&recording->hops, &recording->history, file, op);
    write_step_so_far(recording);
    nt_write_op(file, op, NT_ESSENTIAL);
    nt_coverage_write(&recording->coverage, file, nt_steps_begun(&recording->steps));

    nt_kinds kinds;
    nt_json *record = nt_json_record("reached");
    nt_json_put_count(record, "way", taken->id);
    nt_json_put_count(record, "op", op->id);
    nt_json_put(record, "operand", nt_json_count(operand - op->operands.items));
    nt_json_put_text(record, "what", reached_by(operand, &kinds));
    nt_json_put(record, "kinds", nt_encode_kinds(kinds));
    nt_json_put_unless_empty(record, "facts", nt_facts_encode(&recording->steps.facts));
    nt_json_put(record, "time", nt_json_time_now());
    nt_file_write(file, record);
    nt_file_flush(file);
}

/* What else decides whether a value does harm: one that is harmless in set-up, or when the program
 * looks at it raw, may not be later, or after a model has computed with it. */
static uint64_t circumstances(const nt_recording *recording, const nt_op *op,
                              const nt_operand *operand)
{
    if (!operand->read_back && !operand->sampled)
        return op->phase == NT_PHASE_SETUP;
    const nt_op *writer = nt_provenance_writer(&recording->provenance, operand);
    return nt_hash_pair(op->site->id, writer ? writer->site->id : 0);
}

/* Once there are too many ways, all that reach the same thing count as one. */
static uint64_t way_key(const nt_recording *recording, const char *what, const nt_op *op,
                        const nt_operand *operand, nt_kinds kinds)
{
    uint64_t births = nt_births_fingerprint(op, operand, kinds);
    bool no_births = births == nt_hash_pair(0, kinds);
    uint64_t key = nt_hash_pair((uintptr_t)what, no_births ? op->site->id : births);
    key = nt_hash(key, circumstances(recording, op, operand));
    bool room = recording->ways.count < MAX_WAYS || nt_map_get(&recording->ways, key);
    return room ? key : (uintptr_t)what;
}

static void consider_way(nt_recording *recording, nt_op *op, const nt_operand *operand)
{
    nt_kinds kinds;
    const char *what = reached_by(operand, &kinds);
    if (!what || !kinds)
        return;
    uint64_t key = way_key(recording, what, op, operand, kinds);
    way *taken = nt_map_get(&recording->ways, key);
    if (op->in_watched_step)
        nt_watch_raise_alarm(!taken);
    if (!taken) {
        taken = calloc(1, sizeof *taken);
        if (!taken || !nt_map_put(&recording->ways, key, taken)) {
            free(taken);
            return;
        }
        *taken = (way){.id = recording->ways.count, .written_count = 1};
        write_new_way(recording, taken, op, operand);
    }
    taken->count++;
    taken->last_step = op->step;
    nt_steps_note_way(&recording->steps, taken->id);
    if (__builtin_popcountll(taken->count) == 1)
        write_repeats(&recording->file, taken);
}

void nt_triggers_write_step(nt_recording *recording)
{
    nt_steps_settle(&recording->steps);
    recording->troubled_until = recording->steps.index + 1;
    write_step_so_far(recording);
}

void nt_triggers_halt(nt_recording *recording, int signal)
{
    nt_triggers_write_step(recording);
    nt_json *record = nt_json_record("halt");
    nt_json_put_count(record, "op", recording->steps.next_op);
    nt_json_put_count(record, "signal", signal);
    nt_file_write(&recording->file, record);
}

void nt_triggers_consider(nt_recording *recording, nt_op *op)
{
    if (op->lost && !recording->has_lost_an_op) {
        recording->has_lost_an_op = true;
        nt_triggers_halt(recording, 0);
    }
    if (nt_op_is_tainted(op)) {
        nt_hops_add(&recording->hops, op);
        if (is_new_sighting(recording, op))
            nt_lineage_write(&recording->hops, &recording->history, &recording->file, op);
        nt_array_each(operand, &op->operands)
            consider_way(recording, op, operand);
    }
    bool new_shape = has_new_shape(recording, op);
    if (has_new_exponent(recording, op) || new_shape || op->failed)
        write_with_writers(recording, op);
    if (is_in_written_step(recording, op))
        nt_write_op(&recording->file, op, NT_ROUTINE);
}

void nt_triggers_death(nt_recording *recording, const char *exception)
{
    write_step_so_far(recording);
    nt_json *record = nt_json_record("death");
    nt_json_put(record, "exception", nt_json_text(exception));
    nt_json_put(record, "last_op", nt_json_count(recording->steps.next_op));
    nt_json_put(record, "time", nt_json_time_now());
    nt_file_write(&recording->file, record);
}

void nt_triggers_finish(nt_recording *recording)
{
    for (size_t i = 0; i < recording->ways.capacity; i++)
        write_repeats(&recording->file, recording->ways.entries[i].value);
}
