/* Most buffers hold one tensor, so the latest scan is kept in the buffer itself. */
#include "tracer/core/known_scans.h"

#include "tracer/base/map.h"
#include "tracer/base/pool.h"

#define MAX_PER_BUFFER 8192

/* Part of every key, so that raising it forgets all scans at once. */
static uint64_t epoch;

uint64_t nt_view_key(const nt_view *view)
{
    uint64_t key = nt_hash(nt_hash(0, view->format), view->run);
    for (unsigned i = 0; i < view->rank; i++)
        key = nt_hash(nt_hash(key, view->sizes[i]), view->strides[i]);
    return key;
}

static uint64_t key_of(const nt_operand *operand, uint64_t world)
{
    return nt_hash(nt_hash_pair(epoch, world), operand->view_key);
}

static void release(void *value)
{
    nt_known *known = value;
    nt_scan_release(known->scan);
    nt_pool_free(known);
}

static const nt_known *known_at(const nt_buffer *buffer, uint64_t offset)
{
    if (nt_span_holds(buffer->latest_scan.span, offset))
        return &buffer->latest_scan;
    const nt_range *range = nt_ranges_at(&buffer->scans, offset);
    return range ? range->value : NULL;
}

nt_scan *nt_known_scan(const nt_buffer *buffer, const nt_operand *operand, uint64_t world)
{
    const nt_known *known = buffer->host_writable ? NULL : known_at(buffer, operand->bytes.begin);
    bool fits =
        known && known->span.begin == operand->bytes.begin && known->key == key_of(operand, world);
    return fits ? known->scan : NULL;
}

static void put_latest_with_the_rest(nt_buffer *buffer)
{
    if (buffer->scans.count >= MAX_PER_BUFFER)
        nt_ranges_clear(&buffer->scans, release);
    nt_known *known = nt_pool_allocate(sizeof *known);
    if (!known) {
        nt_scan_release(buffer->latest_scan.scan);
        return;
    }
    *known = buffer->latest_scan;
    nt_ranges_put(&buffer->scans, known->span, known, release);
}

void nt_known_scans_add(nt_buffer *buffer, const nt_operand *operand, uint64_t world, nt_scan *scan)
{
    if (buffer->host_writable)
        return;
    nt_known_scans_forget(buffer, operand->bytes);
    if (buffer->latest_scan.scan)
        put_latest_with_the_rest(buffer);
    buffer->latest_scan = (nt_known){nt_scan_retain(scan), key_of(operand, world), operand->bytes};
}

void nt_known_scans_forget(nt_buffer *buffer, nt_span bytes)
{
    if (nt_spans_overlap(buffer->latest_scan.span, bytes)) {
        nt_scan_release(buffer->latest_scan.scan);
        buffer->latest_scan = (nt_known){0};
    }
    if (buffer->scans.count)
        nt_ranges_erase(&buffer->scans, bytes, release);
}

void nt_known_scans_forget_all(void)
{
    epoch++;
}

void nt_known_scans_clear(nt_buffer *buffer)
{
    nt_known_scans_forget(buffer, NT_EVERYWHERE);
    nt_ranges_clear(&buffer->scans, release);
}
