/* Disjoint ranges of addresses, in order, each with a value. A zeroed set is empty. */
#ifndef NT_RANGES_H
#define NT_RANGES_H

#include <stdint.h>

#include "tracer/base/array.h"

typedef struct {
    uint64_t begin, end;
} nt_span;

typedef struct {
    nt_span span;
    void *value;
} nt_range;

typedef NT_ARRAY(nt_range) nt_ranges;

#define NT_EVERYWHERE ((nt_span){0, UINT64_MAX})

static inline bool nt_span_holds(nt_span span, uint64_t address)
{
    return span.begin <= address && address < span.end;
}

static inline bool nt_spans_overlap(nt_span a, nt_span b)
{
    return a.begin < b.end && b.begin < a.end;
}

/* The first range that ends after `address`, or NULL. */
static inline nt_range *nt_ranges_from(const nt_ranges *ranges, uint64_t address)
{
    if (!ranges->count)
        return NULL;
    nt_range *first = ranges->items;
    for (size_t left = ranges->count; left > 1; left -= left / 2) {
        if (first[left / 2 - 1].span.end <= address)
            first += left / 2;
    }
    return first->span.end > address ? first : NULL;
}

/* The range that holds `address`, or NULL. */
static inline nt_range *nt_ranges_at(const nt_ranges *ranges, uint64_t address)
{
    nt_range *range = nt_ranges_from(ranges, address);
    return range && range->span.begin <= address ? range : NULL;
}

/* Removes, whole, each range that overlaps `span`, and gives its value to `release`. */
void nt_ranges_erase(nt_ranges *ranges, nt_span span, void (*release)(void *));

/* Adds a range in place of those that it overlaps. If memory runs out, releases `value` too. */
void nt_ranges_put(nt_ranges *ranges, nt_span span, void *value, void (*release)(void *));

/* For ranges that are only a set of addresses, with no values. Ranges that touch become one.
 * If memory runs out, the set is left with fewer addresses than it should have. */
void nt_ranges_include(nt_ranges *ranges, nt_span span);
void nt_ranges_exclude(nt_ranges *ranges, nt_span span);

void nt_ranges_clear(nt_ranges *ranges, void (*release)(void *));

#endif
