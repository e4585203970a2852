#include "tracer/base/ranges.h"

#include <stdlib.h>
#include <string.h>

static size_t first_ending_after(const nt_ranges *ranges, uint64_t address)
{
    const nt_range *range = nt_ranges_from(ranges, address);
    return range ? (size_t)(range - ranges->items) : ranges->count;
}

void nt_ranges_erase(nt_ranges *ranges, nt_span span, void (*release)(void *))
{
    size_t first = first_ending_after(ranges, span.begin);
    size_t last = first;
    while (last < ranges->count && ranges->items[last].span.begin < span.end)
        release(ranges->items[last++].value);
    if (last == first)
        return;
    memmove(&ranges->items[first], &ranges->items[last], (ranges->count - last) * sizeof(nt_range));
    ranges->count -= last - first;
}

void nt_ranges_put(nt_ranges *ranges, nt_span span, void *value, void (*release)(void *))
{
    nt_ranges_erase(ranges, span, release);
    nt_array_start_pooled(ranges, NT_FIRST_CAPACITY);
    if (!nt_array_reserve(ranges)) {
        release(value);
        return;
    }
    size_t at = first_ending_after(ranges, span.begin);
    memmove(&ranges->items[at + 1], &ranges->items[at], (ranges->count - at) * sizeof(nt_range));
    ranges->items[at] = (nt_range){span, value};
    ranges->count++;
}

void nt_ranges_include(nt_ranges *ranges, nt_span span)
{
    const nt_range *below = span.begin ? nt_ranges_at(ranges, span.begin - 1) : NULL;
    const nt_range *above = nt_ranges_at(ranges, span.end);
    span = (nt_span){below ? below->span.begin : span.begin, above ? above->span.end : span.end};
    nt_ranges_put(ranges, span, NULL, free);
}

void nt_ranges_exclude(nt_ranges *ranges, nt_span span)
{
    const nt_range *first = nt_ranges_at(ranges, span.begin);
    const nt_range *last = nt_ranges_at(ranges, span.end - 1);
    nt_span below = {first ? first->span.begin : span.begin, span.begin};
    nt_span above = {span.end, last ? last->span.end : span.end};
    nt_ranges_erase(ranges, span, free);
    if (below.begin < below.end)
        nt_ranges_put(ranges, below, NULL, free);
    if (above.begin < above.end)
        nt_ranges_put(ranges, above, NULL, free);
}

void nt_ranges_clear(nt_ranges *ranges, void (*release)(void *))
{
    if (!ranges->items)
        return;
    nt_ranges_erase(ranges, NT_EVERYWHERE, release);
    nt_pool_free(ranges->items);
    *ranges = (nt_ranges){0};
}
