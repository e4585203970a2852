#include "tracer/base/array.h"

#include <stdint.h>
#include <string.h>

bool nt_array_grow(void *items_pointer, size_t *capacity, size_t item_size)
{
    void *items;
    memcpy(&items, items_pointer, sizeof items);

    size_t larger = *capacity ? 2 * *capacity : NT_FIRST_CAPACITY;
    items = larger <= SIZE_MAX / item_size ? nt_pool_resize(items, larger * item_size) : NULL;
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}
