/* Small things that every stand-in uses. */
#ifndef SIM_COMMON_COMMON_H
#define SIM_COMMON_COMMON_H

#include <stdio.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* One line on stderr. */
#define sim_say(format, ...) fprintf(stderr, "sim: " format "\n", ##__VA_ARGS__)

static inline void *sim_checked(void *allocated)
{
    if (!allocated) {
        sim_say("the host is out of memory");
        abort();
    }
    return allocated;
}

/* Zeroed memory. */
static inline void *sim_alloc(size_t bytes)
{
    return sim_checked(calloc(1, bytes ? bytes : 1));
}

/* Makes room for one more item in an array that holds `count` and has only ever grown this way. */
static inline void *sim_grow(void *items, size_t count, size_t item_size)
{
    if (count & (count - 1))
        return items;
    return sim_checked(realloc(items, (count ? 2 * count : 1) * item_size));
}

#endif
