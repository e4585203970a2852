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

/* A scan that still describes some of a buffer. */
typedef struct {
    struct nt_scan *scan; /* holds a reference */
    uint64_t key;
    nt_span span;
} nt_known;

typedef struct nt_buffer {
    uint64_t id; /* never reused */
    nt_span span;
    nt_memory memory;
    bool is_storage;
    bool host_writable; /* so it may change with no op */
    bool is_retired;    /* it is in no table, and lasts only until its users are done */
    bool is_followed;   /* see nt_storage_follow */
    unsigned users;     /* operands of open ops */
    unsigned pins;      /* those that a free must wait for, until their checks are enqueued */
    nt_past past;

    /* What is known of its contents: see known_scans.h. */
    nt_known latest_scan;
    nt_ranges scans;

    nt_ranges declared, learnt; /* its tensors: see regions.h */

    const void *context; /* NULL for a storage that lies in no known allocation */
    const void *stream;  /* that pooled memory was allocated on */

    /* Of virtual memory: what its context may read, and whether a check has read it on a guess. */
    nt_ranges mapped;
    bool read_on_a_guess;

    /* A storage's owner says only late that it has died, but can be asked. */
    const void *owner;
    nt_liveness_test *is_live;
    struct nt_buffer **entry; /* where the owner keeps it */
} nt_buffer;

/* Where the memory that can be read from `address` on ends. Needs the lock. */
static inline uint64_t nt_buffer_end(const nt_buffer *buffer, uint64_t address)
{
    if (buffer->memory != NT_MEMORY_VIRTUAL || buffer->is_storage)
        return buffer->span.end;
    const nt_range *piece = nt_ranges_at(&buffer->mapped, address);
    return piece ? piece->span.end : address;
}

/* These need the lock. A result lasts while that is held, or while the buffer is used. */
nt_buffer *nt_buffer_at(uint64_t address);
nt_buffer *nt_allocation_at(uint64_t address); /* though it may not be mapped there */

/* These keep a buffer readable while an op is open. Its memory may be freed meanwhile. */
void nt_buffer_use(nt_buffer *buffer);
void nt_buffer_end_use(nt_buffer *buffer);

/* Whether all of the span lies in one allocation. That can cease only when the count below, of
 * allocations and mappings that have ended, goes up. */
bool nt_buffer_is_live(nt_span span);
uint64_t nt_buffer_removals(void);

/* Adds a storage, and keeps it in `*entry` until it is retired. NULL if memory ran out. */
nt_buffer *nt_storage_add(nt_buffer **entry, uint64_t id, nt_span span, bool on_host);
void nt_storage_retire(nt_buffer *storage);

/* Whether a storage is live can be asked by its id only once it is followed. */
void nt_storage_follow(nt_buffer *storage);
bool nt_storage_is_live(uint64_t id);

/* The rest take the lock. */
uint64_t nt_buffer_new_id(void);
void nt_buffer_add(nt_span span, nt_memory memory, const void *context, const void *stream);

/* Call before the memory is freed. Waits for other threads to enqueue their checks of it. */
void nt_buffer_remove(uint64_t address);
void nt_buffer_remove_context(const void *context);

/* The same for some virtual memory. True if a check may read it unknown to the program. */
bool nt_buffer_unmap(nt_span span);

#endif
