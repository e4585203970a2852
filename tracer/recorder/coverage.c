#include "tracer/recorder/coverage.h"

#include <stdlib.h>

#include "tracer/recorder/queue.h"
#include "tracer/sources/cupti.h"

typedef struct {
    const nt_site *site;
    uint64_t count;
} site_count;

static void count_unchecked(nt_coverage *coverage, const nt_site *site)
{
    site_count *entry = nt_map_get(&coverage->unchecked_sites, site->id);
    if (entry) {
        entry->count++;
    } else if ((entry = malloc(sizeof *entry))) {
        *entry = (site_count){site, 1};
        if (!nt_map_put(&coverage->unchecked_sites, site->id, entry))
            free(entry);
    }
}

static bool has_scan(const nt_op *op)
{
    nt_array_each(operand, &op->operands) {
        if (operand->before || operand->after)
            return true;
    }
    return false;
}

void nt_coverage_add(nt_coverage *coverage, const nt_op *op)
{
    coverage->ops[nt_coverage_of(op)]++;
    coverage->scanned += has_scan(op);
    coverage->unwatched += op->unwatched;
    coverage->lost += op->lost;
    if (op->why_unchecked)
        count_unchecked(coverage, op->site);
}

static uint64_t op_count(const nt_coverage *coverage)
{
    return coverage->ops[NT_EXACT] + coverage->ops[NT_INFERRED] + coverage->ops[NT_UNCHECKED];
}

bool nt_coverage_is_stale(const nt_coverage *coverage)
{
    return op_count(coverage) + nt_queue_dropped() != coverage->written_total;
}

static nt_json *encode_unchecked(const nt_coverage *coverage, nt_file *file)
{
    nt_json *list = nt_json_array();
    for (size_t i = 0; i < coverage->unchecked_sites.capacity; i++) {
        const site_count *entry = coverage->unchecked_sites.entries[i].value;
        if (!entry)
            continue;
        nt_json *pair = nt_json_array();
        nt_json_append(pair, nt_file_cite(file, entry->site));
        nt_json_append(pair, nt_json_count(entry->count));
        nt_json_append(list, pair);
    }
    return list;
}

void nt_coverage_write(nt_coverage *coverage, nt_file *file, uint64_t steps)
{
    uint64_t dropped = nt_queue_dropped();
    coverage->written_total = op_count(coverage) + dropped;

    nt_json *record = nt_json_record("coverage");
    nt_json_put(record, "ops", nt_json_count(op_count(coverage)));
    for (int i = 0; i < NT_COVERAGE_COUNT; i++)
        nt_json_put(record, nt_coverage_names[i], nt_json_count(coverage->ops[i]));
    nt_json_put(record, "dropped", nt_json_count(dropped + coverage->lost));
    nt_json_put(record, "steps", nt_json_count(steps));
    nt_json_put(record, "scanned", nt_json_count(coverage->scanned));
    nt_json_put_unless_empty(record, "unchecked_sites", encode_unchecked(coverage, file));
    nt_json_put_count(record, "unwatched", coverage->unwatched);
    nt_json_put_count(record, "cupti_launches", nt_cupti_count().launches);
    nt_json_put_count(record, "cupti_missed", nt_cupti_count().missed);
    nt_json_put_count(record, "unwritten", file->unwritten);
    nt_file_write(file, record);
}
