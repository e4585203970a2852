/* The processor's cache. Much of what the program's threads write was last used by the recorder's,
 * on another core, and waiting for it to come over would be most of an op's cost. */
#ifndef NT_CACHE_H
#define NT_CACHE_H

#include <stddef.h>

#define NT_CACHE_LINE 64

/* Any address will do: nothing is read. */
static inline void nt_prefetch_for_writing(const void *start, size_t bytes)
{
#pragma GCC unroll 4
    for (size_t offset = 0; offset < bytes; offset += NT_CACHE_LINE)
        __builtin_prefetch((const char *)start + offset, 1);
}

#endif
