#include "reports/trace/regions.h"

#include "reports/base/words.h"

static const char *name_at(const nt_regions *regions, const nt_operand *operand,
                           const nt_integers *index)
{
    if (index->count != operand->strides.count)
        return NULL;
    uint64_t offset = operand->offset;
    for (size_t i = 0; i < index->count; i++)
        offset += (uint64_t)index->items[i] * (uint64_t)operand->strides.items[i] *
                  nt_format_bytes(operand->format);

    for (size_t i = 0; i < regions->count; i++) {
        const nt_region *region = &regions->items[i];
        if (offset >= region->offset && offset - region->offset < region->bytes)
            return region->name;
    }
    return NULL;
}

void nt_name_by_regions(nt_op *op, nt_operand *operand)
{
    const nt_regions *regions = nt_map_get(&op->process->regions, operand->buffer);
    const nt_scan *scan = operand->after ? operand->after : operand->before;
    if (operand->name || !regions || !scan || !nt_stats_kinds(&scan->stats) ||
        operand->format == NT_NO_FORMAT)
        return;

    const char *first = name_at(regions, operand, &scan->first_bad);
    const char *last = name_at(regions, operand, &scan->last_bad);
    if (first && last && first != last)
        operand->name = nt_op_copy_text(op, nt_say("%s to %s", first, last).text);
    else if (first)
        operand->name = nt_op_copy_text(op, first);
}
