/* The table of live allocations, which bounds every read that a check makes. */
#ifndef NT_BUFFERS_H
#define NT_BUFFERS_H

#include "tracer/base/ranges.h"

typedef enum {
    NT_MEMORY_DEVICE,
    NT_MEMORY_POOLED, /* valid in the order of a stream only */
    NT_MEMORY_MANAGED,
    NT_MEMORY_PINNED,
} nt_memory;

typedef struct nt_buffer {
    uint64_t id; /* never reused */
    nt_span span;
    nt_memory memory;
    const void *context;
    const void *stream; /* that pooled memory was allocated on */
    unsigned pins;      /* ops that have yet to enqueue their checks of it */

    nt_ranges declared, learnt; /* its tensors: see regions.h */
    nt_ranges scans;            /* what is known of its contents: see known_scans.h */
} nt_buffer;

static inline bool nt_buffer_is_host_writable(const nt_buffer *buffer)
{
    return buffer->memory == NT_MEMORY_MANAGED || buffer->memory == NT_MEMORY_PINNED;
}

/* Needs the lock. The result lasts while that is held, or while the buffer is pinned. */
nt_buffer *nt_buffer_at(uint64_t address);

/* The rest take the lock. */
void nt_buffer_add(nt_span span, nt_memory memory, const void *context, const void *stream);

/* Call before the memory is freed. Waits for other threads to enqueue their checks of it. */
void nt_buffer_remove(uint64_t address);
void nt_buffer_remove_context(const void *context);

#endif
