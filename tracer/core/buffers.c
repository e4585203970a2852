#include "tracer/core/buffers.h"

#include <stdlib.h>

#include "tracer/base/clock.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/recorder/queue.h"

static nt_ranges buffers;
static uint64_t last_id;

nt_buffer *nt_buffer_at(uint64_t address)
{
    nt_range *range = nt_ranges_at(&buffers, address);
    return range ? range->value : NULL;
}

static void keep(void *buffer)
{
    (void)buffer;
}

/* Takes the buffer out of the table and frees it. Needs the lock, and lets go of it to wait. */
static void retire(nt_buffer *buffer)
{
    nt_ranges_erase(&buffers, buffer->span, keep);
    while (buffer->pins) {
        nt_unlock();
        nt_nap_microseconds(50);
        nt_lock();
    }
    nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_FREE, .buffer = buffer->id});
    nt_ranges_clear(&buffer->declared, free);
    nt_ranges_clear(&buffer->learnt, free);
    nt_known_scans_clear(buffer);
    free(buffer);
}

void nt_buffer_add(nt_span span, nt_memory memory, const void *context, const void *stream)
{
    nt_buffer *buffer = span.end > span.begin ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return;
    nt_lock();
    /* Whatever lies here was freed by a route that has no hook. */
    for (nt_range *old; (old = nt_ranges_from(&buffers, span.begin)) && old->span.begin < span.end;)
        retire(old->value);
    *buffer = (nt_buffer){
        .id = ++last_id, .span = span, .memory = memory, .context = context, .stream = stream};
    nt_ranges_put(&buffers, span, buffer, free);
    nt_unlock();
}

void nt_buffer_remove(uint64_t address)
{
    nt_lock();
    nt_buffer *buffer = nt_buffer_at(address);
    if (buffer && buffer->span.begin == address)
        retire(buffer);
    nt_unlock();
}

void nt_buffer_remove_context(const void *context)
{
    nt_lock();
    uint64_t address = 0;
    for (nt_range *range; (range = nt_ranges_from(&buffers, address));) {
        nt_buffer *buffer = range->value;
        address = buffer->span.end;
        if (buffer->context == context)
            retire(buffer);
    }
    nt_unlock();
}
