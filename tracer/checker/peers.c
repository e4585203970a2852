#include "tracer/checker/peers.h"

#include "tracer/core/lock.h"

typedef struct {
    const void *reader, *owner;
} peer_access;

static NT_ARRAY(peer_access) enabled;

bool nt_context_can_read(const void *context, const nt_buffer *buffer)
{
    if (!buffer->context || buffer->context == context || buffer->memory == NT_MEMORY_MANAGED ||
        buffer->memory == NT_MEMORY_PINNED)
        return true;
    /* Pools and virtual memory are shared by calls of their own. */
    nt_array_each(access, &enabled) {
        if (access->reader == context && access->owner == buffer->context)
            return buffer->memory == NT_MEMORY_DEVICE;
    }
    return false;
}

/* NULL stands for any context. */
static void disable(const void *reader, const void *owner)
{
    size_t kept = 0;
    nt_array_each(access, &enabled) {
        if ((reader && access->reader != reader) || (owner && access->owner != owner))
            enabled.items[kept++] = *access;
    }
    enabled.count = kept;
}

void nt_peers_set(const void *reader, const void *owner, bool can_read)
{
    nt_lock();
    disable(reader, owner);
    if (can_read)
        (void)nt_array_push(&enabled, (peer_access){reader, owner});
    nt_unlock();
}

void nt_peers_forget(const void *context)
{
    nt_lock();
    disable(context, NULL);
    disable(NULL, context);
    nt_unlock();
}
