#include "tracer/core/buffers.h"

#include <stdlib.h>

#include "tracer/base/clock.h"
#include "tracer/base/map.h"
#include "tracer/base/pool.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/recorder/queue.h"

static nt_ranges allocations;
static nt_ranges device_storages; /* those that lie in an allocation */
static nt_map followed_storages;
static _Atomic uint64_t last_id;
static uint64_t removals;

static nt_buffer *holder_of(const nt_ranges *buffers, uint64_t address)
{
    nt_range *range = nt_ranges_at(buffers, address);
    return range ? range->value : NULL;
}

static nt_buffer *first_in(const nt_ranges *buffers, nt_span span)
{
    nt_range *range = nt_ranges_from(buffers, span.begin);
    return range && range->span.begin < span.end ? range->value : NULL;
}

static bool has_died(const nt_buffer *storage)
{
    const void *data = (const void *)(uintptr_t)storage->span.begin;
    return storage->is_live && !storage->is_live(storage->owner, data);
}

nt_buffer *nt_allocation_at(uint64_t address)
{
    return holder_of(&allocations, address);
}

nt_buffer *nt_buffer_at(uint64_t address)
{
    nt_buffer *allocation = nt_allocation_at(address);
    if (!allocation || nt_buffer_end(allocation, address) == address)
        return NULL;
    nt_buffer *storage = holder_of(&device_storages, address);
    return storage && !has_died(storage) ? storage : allocation;
}

bool nt_buffer_is_live(nt_span span)
{
    const nt_buffer *allocation = holder_of(&allocations, span.begin);
    return allocation && span.end <= nt_buffer_end(allocation, span.begin);
}

uint64_t nt_buffer_removals(void)
{
    return removals;
}

uint64_t nt_buffer_new_id(void)
{
    return ++last_id;
}

static void keep(void *buffer)
{
    (void)buffer;
}

static void let_others_run(void)
{
    nt_unlock();
    nt_nap_microseconds(50);
    nt_lock();
}

static void destroy(nt_buffer *buffer)
{
    nt_ranges_clear(&buffer->mapped, free);
    nt_ranges_clear(&buffer->declared, nt_pool_free);
    nt_ranges_clear(&buffer->learnt, free);
    nt_known_scans_clear(buffer);
    nt_pool_free(buffer);
}

void nt_buffer_use(nt_buffer *buffer)
{
    buffer->users++;
}

void nt_buffer_end_use(nt_buffer *buffer)
{
    if (--buffer->users == 0 && buffer->is_retired)
        destroy(buffer);
}

/* Needs the lock, and lets go of it to wait. */
static void retire(nt_buffer *buffer)
{
    nt_ranges *table = buffer->is_storage ? &device_storages : &allocations;
    if (holder_of(table, buffer->span.begin) == buffer)
        nt_ranges_erase(table, buffer->span, keep);
    nt_buffer_use(buffer);
    buffer->is_retired = true;
    if (buffer->is_followed)
        nt_map_remove(&followed_storages, buffer->id);
    if (buffer->is_storage)
        *buffer->entry = NULL;
    else
        removals++;
    for (nt_buffer *inside;
         !buffer->is_storage && (inside = first_in(&device_storages, buffer->span));)
        retire(inside);

    while (buffer->pins)
        let_others_run();
    nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_FREE, .buffer = buffer->id});
    nt_buffer_end_use(buffer);
}

void nt_buffer_add(nt_span span, nt_memory memory, const void *context, const void *stream)
{
    nt_buffer *buffer = span.end > span.begin ? malloc(sizeof *buffer) : NULL;
    if (!buffer)
        return;
    *buffer = (nt_buffer){
        .id = nt_buffer_new_id(),
        .span = span,
        .memory = memory,
        .context = context,
        .stream = stream,
        .host_writable = memory == NT_MEMORY_MANAGED || memory == NT_MEMORY_PINNED ||
                         memory == NT_MEMORY_REGISTERED,
    };
    nt_lock();
    /* Whatever lies here was freed by a route that has no hook. */
    for (nt_buffer *old; (old = first_in(&allocations, span));)
        retire(old);
    nt_ranges_put(&allocations, span, buffer, free);
    nt_unlock();
}

void nt_buffer_remove(uint64_t address)
{
    nt_lock();
    nt_buffer *buffer = holder_of(&allocations, address);
    if (buffer && buffer->span.begin == address)
        retire(buffer);
    nt_unlock();
}

void nt_buffer_remove_context(const void *context)
{
    nt_lock();
    nt_span rest = NT_EVERYWHERE;
    for (nt_buffer *buffer; (buffer = first_in(&allocations, rest));) {
        rest.begin = buffer->span.end;
        if (buffer->context == context)
            retire(buffer);
    }
    nt_unlock();
}

static bool is_pinned(nt_span span)
{
    const nt_buffer *reservation = nt_allocation_at(span.begin);
    bool pinned = reservation && reservation->pins;
    for (const nt_buffer *storage;
         span.begin < span.end && (storage = first_in(&device_storages, span));) {
        pinned |= storage->pins > 0;
        span.begin = storage->span.end;
    }
    return pinned;
}

bool nt_buffer_unmap(nt_span span)
{
    nt_lock();
    nt_buffer *reservation = nt_allocation_at(span.begin);
    bool read_on_a_guess = false;
    if (reservation && reservation->memory == NT_MEMORY_VIRTUAL && span.begin < span.end) {
        nt_ranges_exclude(&reservation->mapped, span);
        nt_ranges_erase(&reservation->declared, span, nt_pool_free);
        nt_ranges_erase(&reservation->learnt, span, free);
        nt_known_scans_forget_all();
        removals++;
        read_on_a_guess = reservation->read_on_a_guess;
        while (is_pinned(span))
            let_others_run();
    }
    nt_unlock();
    return read_on_a_guess;
}

void nt_storage_follow(nt_buffer *storage)
{
    storage->is_followed = nt_map_put(&followed_storages, storage->id, storage);
}

bool nt_storage_is_live(uint64_t id)
{
    return nt_map_get(&followed_storages, id) != NULL;
}

/* A storage that is pushed out of the table of addresses is dead, though its owner has yet to say
 * so; or it is an alias, which the new one may now write. */
static void displace(void *storage)
{
    ((nt_buffer *)storage)->host_writable = true;
}

static void nest_in_allocation(nt_buffer *storage)
{
    const nt_buffer *allocation = holder_of(&allocations, storage->span.begin);
    if (!allocation || storage->span.end > allocation->span.end)
        return;
    storage->memory = allocation->memory;
    storage->context = allocation->context;
    storage->stream = allocation->stream;
    storage->host_writable = allocation->host_writable;
    nt_ranges_put(&device_storages, storage->span, storage, displace);
}

nt_buffer *nt_storage_add(nt_buffer **entry, uint64_t id, nt_span span, bool on_host)
{
    nt_buffer *storage = *entry = nt_pool_allocate(sizeof *storage);
    if (!storage)
        return NULL;
    *storage = (nt_buffer){.id = id,
                           .span = span,
                           .memory = on_host ? NT_MEMORY_HOST : NT_MEMORY_DEVICE,
                           .is_storage = true,
                           .entry = entry};
    if (!on_host && span.begin < span.end)
        nest_in_allocation(storage);
    return storage;
}

void nt_storage_retire(nt_buffer *storage)
{
    retire(storage);
}
