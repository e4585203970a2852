/* The table of live memory, which bounds every read that a check makes.
 *
 * A buffer is a CUDA allocation or a PyTorch storage. A storage on the GPU lies inside an
 * allocation, and stands in for it at those addresses, so that all sources speak of one buffer. */
#ifndef NT_BUFFERS_H
#define NT_BUFFERS_H

#include "tracer/base/ranges.h"
#include "tracer/core/terms.h"

typedef enum {
    NT_MEMORY_DEVICE,
    NT_MEMORY_POOLED,   /* valid in the order of a stream only */
    NT_MEMORY_OF_GRAPH, /* likewise, and allocated anew whenever its graph runs */
    NT_MEMORY_VIRTUAL,  /* reserved addresses, of which only some are mapped */
    NT_MEMORY_MANAGED,
    NT_MEMORY_PINNED,
    NT_MEMORY_REGISTERED, /* the same, but for one context only */
    NT_MEMORY_HOST,
} nt_memory;

/* How a storage has been written since it last was as a whole: see checker/past.h. */
typedef struct {
    bool blank; /* not at all, since it was allocated */
    unsigned patches, visits;
} nt_past;

typedef struct nt_buffer {
    uint64_t id; /* never reused */
    nt_span span;
    nt_memory memory;
    const void *context; /* NULL for a storage that lies in no known allocation */
    const void *stream;  /* that pooled memory was allocated on */
    bool is_storage;
    bool host_writable; /* so it may change with no op */
    unsigned pins;      /* ops that have yet to enqueue their checks of it */

    /* Of virtual memory: what its context may read, and whether a check has read it on a guess. */
    nt_ranges mapped;
    bool read_on_a_guess;

    nt_ranges declared, learnt; /* its tensors: see regions.h */
    nt_ranges scans;            /* what is known of its contents: see known_scans.h */

    /* A storage's owner says only late that it has died, but can be asked. */
    const void *owner;
    nt_liveness_test *is_live;
    nt_past past;
} nt_buffer;

/* Where the memory that can be read from `address` on ends. Needs the lock. */
static inline uint64_t nt_buffer_end(const nt_buffer *buffer, uint64_t address)
{
    if (buffer->memory != NT_MEMORY_VIRTUAL || buffer->is_storage)
        return buffer->span.end;
    const nt_range *piece = nt_ranges_at(&buffer->mapped, address);
    return piece ? piece->span.end : address;
}

/* These need the lock. A result lasts while that is held, or while the buffer is pinned. */
nt_buffer *nt_buffer_at(uint64_t address);
nt_buffer *nt_allocation_at(uint64_t address); /* though it may not be mapped there */
nt_buffer *nt_storage_find(uint64_t id);

/* Whether all of the span lies in one allocation. That can cease only when the count below, of
 * allocations and mappings that have ended, goes up. */
bool nt_buffer_is_live(nt_span span);
uint64_t nt_buffer_removals(void);

/* Finds the storage, or adds it. NULL if memory ran out. */
nt_buffer *nt_storage_enter(uint64_t id, nt_span span, bool on_host);

/* The rest take the lock. */
uint64_t nt_buffer_new_id(void);
void nt_buffer_add(nt_span span, nt_memory memory, const void *context, const void *stream);

/* Call before the memory is freed. Waits for other threads to enqueue their checks of it. */
void nt_buffer_remove(uint64_t address);
void nt_buffer_remove_context(const void *context);
void nt_storage_remove(uint64_t id);

/* The same for some virtual memory. True if a check may read it unknown to the program. */
bool nt_buffer_unmap(nt_span span);

#endif
