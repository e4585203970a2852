#include "tracer/recorder/history.h"

#include <stdlib.h>

#include "tracer/recorder/encode.h"

#define MAX_POINTS   32
#define DENSE_POINTS 12 /* the newest, which are never thinned */

typedef struct {
    double magnitude;
    uint64_t step : 56;
    uint64_t kinds : 8;
} point;

typedef struct {
    const nt_site *site;
    const char *arg;
    nt_format format;
    bool changed;
    unsigned count;
    point points[MAX_POINTS];
} series;

static uint64_t key_of(const nt_op *op, const nt_operand *output)
{
    return nt_hash(nt_hash_pair(op->site->id, (uintptr_t)output->arg), output->format);
}

/* Drops the point whose loss leaves the smallest gap for its age. */
static void thin(series *line)
{
    const point *points = line->points;
    uint64_t now = points[MAX_POINTS - 1].step;
    unsigned victim = 1;
    double least = 0;
    for (unsigned i = 1; i < MAX_POINTS - DENSE_POINTS; i++) {
        double gap = (double)((uint64_t)points[i + 1].step - points[i - 1].step);
        double cost = gap / (double)(now - points[i].step);
        if (i == 1 || cost < least) {
            victim = i;
            least = cost;
        }
    }
    for (line->count--; victim < line->count; victim++)
        line->points[victim] = points[victim + 1];
}

static series *series_of(nt_history *history, const nt_op *op, const nt_operand *output)
{
    uint64_t key = key_of(op, output);
    series *line = nt_map_get(&history->series, key);
    if (line || !(line = malloc(sizeof *line)))
        return line;
    *line = (series){.site = op->site, .arg = output->arg, .format = output->format};
    if (nt_map_put(&history->series, key, line))
        return line;
    free(line);
    return NULL;
}

static void add_point(series *line, uint64_t step, const nt_operand *output)
{
    if (!line->count || line->points[line->count - 1].step != step) {
        if (line->count == MAX_POINTS)
            thin(line);
        line->points[line->count++] = (point){.step = step};
    }
    point *latest = &line->points[line->count - 1];
    double magnitude = nt_stats_magnitude(&output->after->stats);
    if (magnitude > latest->magnitude)
        latest->magnitude = magnitude;
    latest->kinds |= output->wrote;
    line->changed = true;
}

void nt_history_add(nt_history *history, const nt_op *op)
{
    nt_array_each(output, &op->operands) {
        bool counts = output->after && nt_format_is_float(output->format);
        series *line = counts ? series_of(history, op, output) : NULL;
        if (line)
            add_point(line, op->step, output);
    }
}

static nt_json *encode_point(const point *at)
{
    nt_json *encoded = nt_json_array();
    nt_json_append(encoded, nt_json_count(at->step));
    nt_json_append(encoded, nt_json_number(at->magnitude));
    if (at->kinds)
        nt_json_append(encoded, nt_encode_kinds(at->kinds));
    return encoded;
}

static void write_series(series *line, nt_file *file)
{
    if (!line || !line->changed || !nt_file_admits(file, NT_EVIDENCE))
        return;
    line->changed = false;
    nt_json *points = nt_json_array();
    for (unsigned i = 0; i < line->count; i++)
        nt_json_append(points, encode_point(&line->points[i]));

    nt_json *record = nt_json_record("history");
    nt_json_put(record, "site", nt_file_cite(file, line->site));
    nt_json_put_text(record, "arg", line->arg);
    nt_json_put_text(record, "format", nt_format_name(line->format));
    nt_json_put(record, "points", points);
    nt_file_write(file, record);
}

void nt_history_write(nt_history *history, nt_file *file, const nt_op *op)
{
    nt_array_each(output, &op->operands) {
        if (output->after)
            write_series(nt_map_get(&history->series, key_of(op, output)), file);
    }
}

void nt_history_write_all(nt_history *history, nt_file *file)
{
    for (size_t i = 0; i < history->series.capacity; i++)
        write_series(history->series.entries[i].value, file);
}

void nt_history_clear(nt_history *history)
{
    nt_map_clear(&history->series, free);
}
