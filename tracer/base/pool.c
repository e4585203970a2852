/* One stretch of addresses is cut into slabs, and each slab into blocks of one size.
 *
 * A free block is a bit in a table, so that it need not be read to be taken. Blocks are given out
 * in the order of their addresses, which lets them be fetched into the cache beforehand. */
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
#define BLOCKS_AHEAD          2

#define WORD_BITS      64
#define WORDS_PER_SLAB (SLAB_BYTES / NT_CACHE_LINE / WORD_BITS)

/* The blocks of one size. Any thread may free one; the thread that holds `busy` takes them. */
typedef struct {
    _Alignas(NT_CACHE_LINE) atomic_bool busy;
    uint64_t spare; /* the bits that were taken out of `free_lines[word]` */
    size_t word, slab_end;
    _Alignas(NT_CACHE_LINE) _Atomic uint64_t slabs_with_room[SLABS / WORD_BITS];
} shelf;

static shelf shelves[SHELVES];
static char *_Atomic base;
static _Atomic uint64_t slabs_taken;
static uint8_t shelf_by_slab[SLABS];
static _Atomic uint64_t free_lines[SLABS * WORDS_PER_SLAB]; /* where a free block begins */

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

static void set_bit(_Atomic uint64_t *words, size_t bit)
{
    uint64_t mask = UINT64_C(1) << bit % WORD_BITS;
    if (!(words[bit / WORD_BITS] & mask))
        words[bit / WORD_BITS] |= mask;
}

static void begin_slab(shelf *from, size_t slab)
{
    from->word = slab * WORDS_PER_SLAB;
    from->slab_end = from->word + WORDS_PER_SLAB;
    from->spare = atomic_exchange(&free_lines[from->word], 0);
}

static bool begin_new_slab(shelf *from)
{
    uint64_t slab = slabs_taken++;
    if (slab >= SLABS || !map_once())
        return false;
    shelf_by_slab[slab] = (uint8_t)(from - shelves);
    size_t lines = lines_on(from - shelves), slab_lines = SLAB_BYTES / NT_CACHE_LINE;
    for (size_t line = 0; line + lines <= slab_lines; line += lines)
        set_bit(free_lines, slab * slab_lines + line);
    begin_slab(from, slab);
    return true;
}

/* The lowest slab is preferred, so that few are in use. */
static bool begin_next_slab(shelf *from)
{
    for (size_t word = 0; word < SLABS / WORD_BITS; word++) {
        uint64_t slabs = from->slabs_with_room[word];
        if (!slabs)
            continue;
        from->slabs_with_room[word] &= ~(slabs & -slabs);
        begin_slab(from, word * WORD_BITS + __builtin_ctzll(slabs));
        return true;
    }
    return begin_new_slab(from);
}

static bool find_spares(shelf *from)
{
    while (!from->spare) {
        if (from->word + 1 >= from->slab_end) {
            if (!begin_next_slab(from))
                return false;
        } else if (free_lines[++from->word]) {
            from->spare = atomic_exchange(&free_lines[from->word], 0);
        }
    }
    return true;
}

static void *take(shelf *from, size_t lines)
{
    if (!from->spare && !find_spares(from))
        return NULL;
    char *block = base + (from->word * WORD_BITS + __builtin_ctzll(from->spare)) * NT_CACHE_LINE;
    from->spare &= from->spare - 1;

    size_t bytes = lines * NT_CACHE_LINE;
    if (lines <= MOST_LINES_PREFETCHED)
        nt_prefetch_for_writing(block + BLOCKS_AHEAD * bytes, bytes);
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
    size_t offset = (size_t)((char *)block - base);
    set_bit(free_lines, offset / NT_CACHE_LINE);
    set_bit(shelves[number].slabs_with_room, offset / SLAB_BYTES);
}
