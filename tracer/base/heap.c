#include "tracer/base/heap.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

#define HOLES      1024
#define HOLE_BYTES (32 << 10)

/* malloc takes from the smallest hole that fits. If that is a freed tensor's, the next tensor of
 * that size no longer fits there, and the heap grows. So smaller holes are made for it,
 * kept apart by blocks that are never freed. A hole takes one page until it is used. */
void nt_heap_set_aside(void)
{
    static atomic_bool done;
    static void *volatile holes[HOLES];
    if (done || atomic_exchange(&done, true))
        return;
    for (int i = 0; i < HOLES; i++)
        holes[i] = malloc(HOLE_BYTES);

    /* Shrinking a block frees its tail, and leaves its head as a wall. */
    for (int i = 0; i < HOLES; i++)
        holes[i] = realloc(holes[i], 1);
}
