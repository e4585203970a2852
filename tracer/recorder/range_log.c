#include "tracer/recorder/range_log.h"

#include <math.h>
#include <stdlib.h>

#include "kernels/masks.h"
#include "tracer/recorder/encode.h"

/* A span is this part of the steps before it: a coarser one once the log has grown large. */
#define FINE_SPANS   32
#define COARSE_SPANS 8
#define FINE_FIGURES 500000

#define LEAST_SHARE      0.001
#define MAGNITUDE_DIGITS 5
#define SHARE_DIGITS     2

typedef enum {
    SUBNORMAL,
    FLUSHED,
    SATURATED,
    SHARE_COUNT
} share;

static const char *const share_names[] = {"subnormal", "flushed", "saturated"};

/* What a series has gathered in the current span. */
typedef struct {
    double magnitude, elements, counts[SHARE_COUNT];
    nt_kinds kinds;
} gathered;

typedef struct nt_series {
    uint64_t id;
    const nt_site *site;
    const char *arg;
    nt_format format;
    nt_phase phase;
    uint64_t elements;
    gathered span;
    nt_level level;
} series;

static series *series_of(nt_range_log *log, const nt_op *op, const nt_operand *output)
{
    uint64_t key = nt_hash(nt_hash_pair(op->site->id, (uintptr_t)output->arg), output->format);
    series *line = nt_map_get(&log->by_output, key);
    if (line || !nt_array_reserve(&log->series) || !(line = malloc(sizeof *line)))
        return line;
    *line = (series){.id = log->series.count + 1,
                     .site = op->site,
                     .arg = output->arg,
                     .format = output->format,
                     .phase = op->phase,
                     .elements = output->after->stats.elements};
    if (!nt_map_put(&log->by_output, key, line)) {
        free(line);
        return NULL;
    }
    log->series.items[log->series.count++] = line;
    return line;
}

/* The zeros that the inputs' own zeros cannot explain, in an output that reaches down to the end
 * of its format. */
static double count_flushed(const nt_op *op, const nt_operand *output)
{
    const nt_stats *stats = &output->after->stats;
    if (!stats->zeros || (!stats->subnormals && stats->zeros < stats->elements))
        return 0;
    double explained = 0;
    bool reads = false;
    nt_array_each(input, &op->operands) {
        if (input->access == NT_WRITE ||
            (op->pairwise && input->list_position != output->list_position))
            continue;
        if (!input->before || input->before->stats.non_finite[NT_NEG_INF] ||
            nt_stats_may_hold_mask(&input->before->stats))
            return 0;
        reads = true;
        explained += (double)input->before->stats.zeros / (double)input->before->stats.elements;
    }
    nt_array_each(scalar, &op->scalars) {
        if (!scalar->text && scalar->number == 0 && !stats->subnormals)
            return 0;
    }
    double flushed = (double)stats->zeros - explained * (double)stats->elements;
    return reads && flushed > 0 ? flushed : 0;
}

/* Values that come near the limit by arithmetic alone are no mask. */
static bool is_given_mask(const nt_op *op)
{
    nt_array_each(scalar, &op->scalars) {
        if (!scalar->text && nt_is_like_mask(-fabs(scalar->number)))
            return true;
    }
    nt_array_each(input, &op->operands) {
        if (input->access != NT_WRITE &&
            (!input->before || nt_stats_may_hold_mask(&input->before->stats)))
            return true;
    }
    return op->site->source == NT_SOURCE_LAUNCH; /* a kernel's constants cannot be seen */
}

static void gather(nt_range_log *log, series *line, const nt_op *op, const nt_operand *output)
{
    const nt_stats *stats = &output->after->stats;
    bool masked = nt_stats_may_hold_mask(stats) && is_given_mask(op);
    double greatest_positive = stats->max > 0 ? stats->max : 0;
    double magnitude = masked ? greatest_positive : nt_stats_magnitude(stats);
    gathered *span = &line->span;
    if (magnitude > span->magnitude)
        span->magnitude = magnitude;
    span->kinds |= output->wrote;
    span->elements += (double)stats->elements;
    span->counts[SUBNORMAL] += (double)stats->subnormals;
    span->counts[FLUSHED] += count_flushed(op, output);
    span->counts[SATURATED] += masked ? 0 : (double)stats->at_limit;
    nt_leaps_add(&log->leaps, &line->level, line->id, op, magnitude);
}

void nt_range_log_add(nt_range_log *log, const nt_op *op)
{
    nt_array_each(output, &op->operands) {
        bool counts = output->after && nt_format_is_float(output->format) && !output->guessed;
        series *line = counts ? series_of(log, op, output) : NULL;
        if (line)
            gather(log, line, op, output);
    }
}

static void declare_new_series(nt_range_log *log, nt_file *file)
{
    for (; log->declared < log->series.count; log->declared++) {
        const series *line = log->series.items[log->declared];
        nt_json *record = nt_json_record("series");
        nt_json_put_count(record, "id", line->id);
        nt_json_put(record, "site", nt_file_cite(file, line->site));
        nt_json_put_text(record, "arg", line->arg);
        nt_json_put_text(record, "format", nt_format_name(line->format));
        nt_json_put_text(record, "phase", nt_phase_names[line->phase]);
        nt_json_put_count(record, "elements", line->elements);
        nt_file_write(file, record);
    }
}

static nt_json *encode_pair(const series *line, nt_json *value)
{
    nt_json *pair = nt_json_array();
    nt_json_append(pair, nt_json_count(line->id));
    nt_json_append(pair, value);
    return pair;
}

static nt_json *encode_shares(const nt_range_log *log, share which)
{
    nt_json *pairs = nt_json_array();
    nt_array_each(line, &log->series) {
        const gathered *span = &(*line)->span;
        double part = span->counts[which] > 0 ? span->counts[which] / span->elements : 0;
        if (part >= LEAST_SHARE)
            nt_json_append(pairs, encode_pair(*line, nt_json_rounded(part, SHARE_DIGITS)));
    }
    return pairs;
}

static void write_span(nt_range_log *log, nt_file *file, uint64_t last_step)
{
    if (!log->series.count || !nt_file_admits(file, NT_EVIDENCE))
        return;
    declare_new_series(log, file);
    nt_json *magnitudes = nt_json_array();
    nt_json *non_finite = nt_json_array();
    nt_array_each(line, &log->series) {
        const gathered *span = &(*line)->span;
        nt_json_append(magnitudes, span->elements > 0
                                       ? nt_json_rounded(span->magnitude, MAGNITUDE_DIGITS)
                                       : nt_json_integer(-1));
        if (span->kinds)
            nt_json_append(non_finite, encode_pair(*line, nt_encode_kinds(span->kinds)));
    }
    log->figures += log->series.count;

    nt_json *record = nt_json_record("ranges");
    nt_json_put(record, "first_step", nt_json_count(log->first_step));
    nt_json_put(record, "last_step", nt_json_count(last_step));
    nt_json_put(record, "magnitudes", magnitudes);
    nt_json_put_unless_empty(record, "non_finite", non_finite);
    for (share which = 0; which < SHARE_COUNT; which++)
        nt_json_put_unless_empty(record, share_names[which], encode_shares(log, which));
    nt_file_write(file, record);
}

static void begin_span(nt_range_log *log, uint64_t step)
{
    nt_array_each(line, &log->series)
        (*line)->span = (gathered){0};
    log->first_step = step;
}

void nt_range_log_end_step(nt_range_log *log, nt_file *file, uint64_t step, const double *loss)
{
    nt_json *leap = nt_leaps_end_step(&log->leaps, step, loss);
    if (leap) {
        declare_new_series(log, file);
        nt_file_write(file, leap);
    }
    uint64_t length = log->first_step / (log->figures < FINE_FIGURES ? FINE_SPANS : COARSE_SPANS);
    if (step >= log->first_step && step + 1 - log->first_step >= length)
        nt_range_log_finish(log, file, step);
}

void nt_range_log_finish(nt_range_log *log, nt_file *file, uint64_t step)
{
    if (step < log->first_step)
        return;
    write_span(log, file, step);
    begin_span(log, step + 1);
}

void nt_range_log_restart(nt_range_log *log)
{
    begin_span(log, 0);
    nt_array_each(line, &log->series)
        (*line)->level = (nt_level){0};
    log->leaps = (nt_leaps){0};
}
