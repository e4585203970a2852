/* Arrays that grow. A zeroed one is empty. */
#ifndef NT_ARRAY_H
#define NT_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#include "tracer/base/pool.h"

#define NT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

#define NT_FIRST_CAPACITY 3

#define NT_ARRAY(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses) */                                      \
        size_t count, capacity;                                                                    \
    }

/* Makes room for one more item. False if memory ran out. */
#define nt_array_reserve(array)                                                                    \
    ((array)->count < (array)->capacity ||                                                         \
     nt_array_grow(&(array)->items, &(array)->capacity, sizeof(__typeof__(*(array)->items))))

/* False if memory ran out. */
#define nt_array_push(array, ...)                                                                  \
    (nt_array_reserve(array) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* For an array whose items are given to nt_pool_free(): takes its first room from the pool. */
#define nt_array_start_pooled(array, room)                                                         \
    do {                                                                                           \
        if (!(array)->items) {                                                                     \
            (array)->items = nt_pool_allocate((room) * sizeof *(array)->items);                    \
            (array)->capacity = (array)->items ? (room) : 0;                                       \
        }                                                                                          \
    } while (0)

#define nt_array_each(item, array)                                                                 \
    for (__auto_type item = (array)->items; /* NOLINT(bugprone-macro-parentheses) */               \
         (item) && (item) < (array)->items + (array)->count; (item)++)

bool nt_array_grow(void *items_pointer, size_t *capacity, size_t item_size);

#endif
