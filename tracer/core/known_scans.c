#include "tracer/core/known_scans.h"

#include "tracer/base/map.h"
#include "tracer/base/pool.h"

#define MAX_PER_BUFFER 8192

typedef struct {
    uint64_t key;
    nt_scan *scan;
} known_scan;

/* Part of every key, so that raising it forgets all scans at once. */
static uint64_t epoch;

static uint64_t key_of(const nt_view *view, uint64_t world)
{
    uint64_t key = nt_hash(nt_hash_pair(epoch, world), view->address);
    key = nt_hash(nt_hash(key, view->format), view->run);
    for (unsigned i = 0; i < view->rank; i++)
        key = nt_hash(nt_hash(key, view->sizes[i]), view->strides[i]);
    return key;
}

static void release(void *value)
{
    known_scan *known = value;
    nt_scan_release(known->scan);
    nt_pool_free(known);
}

nt_scan *nt_known_scan(const nt_buffer *buffer, const nt_view *view, uint64_t world)
{
    if (buffer->host_writable)
        return NULL;
    const nt_range *range = nt_ranges_at(&buffer->scans, view->address);
    const known_scan *known = range ? range->value : NULL;
    return known && known->key == key_of(view, world) ? nt_scan_retain(known->scan) : NULL;
}

void nt_known_scans_add(nt_buffer *buffer, const nt_view *view, uint64_t world, nt_scan *scan)
{
    if (buffer->host_writable)
        return;
    if (buffer->scans.count >= MAX_PER_BUFFER)
        nt_known_scans_clear(buffer);
    known_scan *known = nt_pool_allocate(sizeof *known);
    if (!known)
        return;
    *known = (known_scan){key_of(view, world), nt_scan_retain(scan)};
    nt_ranges_put(&buffer->scans, nt_view_bytes(view), known, release);
}

void nt_known_scans_forget(nt_buffer *buffer, nt_span span)
{
    nt_ranges_erase(&buffer->scans, span, release);
}

void nt_known_scans_forget_all(void)
{
    epoch++;
}

void nt_known_scans_clear(nt_buffer *buffer)
{
    nt_ranges_clear(&buffer->scans, release);
}
