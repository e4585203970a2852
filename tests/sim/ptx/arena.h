/* Memory that is freed all at once, and lists that grow in it. */
#ifndef SIM_PTX_ARENA_H
#define SIM_PTX_ARENA_H

#include <stddef.h>

typedef struct {
    struct arena_chunk *chunks;
} arena;

/* Zeroed, and aligned for any vector. Ends the process if memory has run out. */
void *arena_allocate(arena *owner, size_t bytes);
void arena_free(arena *owner);

/* The same alignment and the same end, but not zeroed, and for free(). */
void *allocate_aligned(size_t bytes);

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Appends a value. The items may move. */
#define LIST_APPEND(owner, list, ...)                                                              \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).items =                                                                         \
                arena_grow(owner, (list).items, &(list).capacity, sizeof *(list).items);           \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

void *arena_grow(arena *owner, const void *items, size_t *capacity, size_t item_bytes)
    __attribute__((returns_nonnull));

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline size_t align_up(size_t offset, size_t alignment)
{
    return (offset + alignment - 1) / alignment * alignment;
}

#endif
