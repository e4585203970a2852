/* Memory that is freed all at once, and lists that grow in it. */
#include "tests/sim/ptx/arena.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64,
    FIRST_CAPACITY = 16
};

struct arena_chunk {
    struct arena_chunk *next;
    _Alignas(ALIGNMENT) char bytes[];
};

void *allocate_aligned(size_t bytes)
{
    void *memory = aligned_alloc(ALIGNMENT, align_up(bytes ? bytes : 1, ALIGNMENT));

    if (!memory) {
        fprintf(stderr, "sim: the host has no memory for %zu more bytes\n", bytes);
        abort();
    }
    return memory;
}

void *arena_allocate(arena *owner, size_t bytes)
{
    struct arena_chunk *chunk = allocate_aligned(sizeof *chunk + bytes);

    chunk->next = owner->chunks;
    owner->chunks = chunk;
    return memset(chunk->bytes, 0, bytes);
}

void arena_free(arena *owner)
{
    while (owner->chunks) {
        struct arena_chunk *chunk = owner->chunks;

        owner->chunks = chunk->next;
        free(chunk);
    }
}

void *arena_grow(arena *owner, const void *items, size_t *capacity, size_t item_bytes)
{
    size_t old_bytes = *capacity * item_bytes;

    *capacity = *capacity ? 2 * *capacity : FIRST_CAPACITY;
    void *grown = arena_allocate(owner, *capacity * item_bytes);
    return items ? memcpy(grown, items, old_bytes) : grown;
}
