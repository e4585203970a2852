/* One stretch of addresses is cut into slabs, and each slab into blocks of one size. */
#include "tracer/base/pool.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "tracer/base/cache.h"

#define SLAB_BYTES ((size_t)64 << 10)
#define SLABS      1024
#define POOL_BYTES (SLABS * SLAB_BYTES) /* only what is used becomes resident */

/* AddressSanitizer can watch only malloc's blocks. */
#ifdef __SANITIZE_ADDRESS__
#define MOST_BYTES 0
#else
#define MOST_BYTES SLAB_BYTES
#endif

/* Up to this many cache lines there is a shelf for each size, and then one for each doubling. */
#define FINE_LINES 32
#define SHELVES    (FINE_LINES + 6)

#define MOST_LINES_PREFETCHED 16

typedef struct free_block {
    struct free_block *next;
} free_block;

/* The blocks that are so many cache lines long. Any thread adds to `returned`, and the one that
 * holds `busy` takes all of that at once, which needs no guard against blocks that come round. */
typedef struct {
    _Alignas(NT_CACHE_LINE) atomic_bool busy;
    free_block *spare;
    char *unused, *slab_end;
    _Alignas(NT_CACHE_LINE) free_block *_Atomic returned;
} shelf;

static shelf shelves[SHELVES];
static char *_Atomic base;
static _Atomic uint64_t slabs_taken;
static uint8_t shelf_by_slab[SLABS];

static size_t lines_on(size_t number)
{
    return number <= FINE_LINES ? number : (size_t)FINE_LINES << (number - FINE_LINES);
}

static size_t shelf_for(size_t bytes)
{
    size_t lines = (bytes + NT_CACHE_LINE - 1) / NT_CACHE_LINE;
    size_t number = lines < FINE_LINES ? lines : FINE_LINES;
    while (lines_on(number) < lines)
        number++;
    return number;
}

static char *map_once(void)
{
    char *known = base;
    if (known)
        return known;
    char *mapped = mmap(NULL, POOL_BYTES, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    if (atomic_compare_exchange_strong(&base, &known, mapped))
        return mapped;
    munmap(mapped, POOL_BYTES);
    return known;
}

static bool add_slab(shelf *from)
{
    uint64_t slab = slabs_taken++;
    char *start = slab < SLABS ? map_once() : NULL;
    if (!start)
        return false;
    shelf_by_slab[slab] = (uint8_t)(from - shelves);
    from->unused = start + slab * SLAB_BYTES;
    from->slab_end = from->unused + SLAB_BYTES;
    return true;
}

static void *take_unused(shelf *from, size_t lines)
{
    size_t bytes = lines * NT_CACHE_LINE;
    if ((size_t)(from->slab_end - from->unused) < bytes && !add_slab(from))
        return NULL;
    from->unused += bytes;
    return from->unused - bytes;
}

static void *take(shelf *from, size_t lines)
{
    free_block *block = from->spare ? from->spare : atomic_exchange(&from->returned, NULL);
    if (!block)
        return take_unused(from, lines);
    from->spare = block->next;

    if (from->spare && lines <= MOST_LINES_PREFETCHED)
        nt_prefetch_for_writing(from->spare, lines * NT_CACHE_LINE);
    return block;
}

void *nt_pool_allocate(size_t bytes)
{
    if (bytes == 0 || bytes > MOST_BYTES)
        return malloc(bytes ? bytes : 1);
    size_t number = shelf_for(bytes);
    shelf *from = &shelves[number];
    if (atomic_exchange_explicit(&from->busy, true, memory_order_acquire))
        return malloc(bytes);
    void *block = take(from, lines_on(number));
    atomic_store_explicit(&from->busy, false, memory_order_release);
    return block ? block : malloc(bytes);
}

void *nt_pool_zeroed(size_t bytes)
{
    void *block = nt_pool_allocate(bytes);
    return block ? memset(block, 0, bytes) : NULL;
}

/* 0 if the block is not the pool's. */
static size_t shelf_of(const void *block)
{
    uintptr_t start = (uintptr_t)base, offset = (uintptr_t)block - start;
    return start && offset < POOL_BYTES ? shelf_by_slab[offset / SLAB_BYTES] : 0;
}

void *nt_pool_resize(void *block, size_t bytes)
{
    size_t held = lines_on(shelf_of(block)) * NT_CACHE_LINE;
    if (!held)
        return realloc(block, bytes);
    if (bytes <= held)
        return block;
    void *larger = nt_pool_allocate(bytes);
    if (larger) {
        memcpy(larger, block, held);
        nt_pool_free(block);
    }
    return larger;
}

void nt_pool_free(void *block)
{
    size_t number = shelf_of(block);
    if (!number) {
        free(block);
        return;
    }
    free_block *freed = block;
    freed->next = shelves[number].returned;
    while (!atomic_compare_exchange_weak(&shelves[number].returned, &freed->next, freed))
        continue;
}
