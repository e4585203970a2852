#include "tracer/base/array.h"

#include <stdlib.h>
#include <string.h>

bool nt_array_grow(void *items_pointer, size_t *capacity, size_t item_size)
{
    void *items;
    memcpy(&items, items_pointer, sizeof items);

    size_t larger = *capacity ? 2 * *capacity : 3;
    items = reallocarray(items, larger, item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}
