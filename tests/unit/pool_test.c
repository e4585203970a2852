/* The pool's blocks never overlap, whichever thread frees them, and it outlasts its own memory. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/cmocka.h"
#include "tracer/base/map.h"
#include "tracer/base/pool.h"

enum {
    THREADS = 4,
    SLOTS = 64,
    ROUNDS = 50000,
    MOST_WORDS = 10000, /* some are too large for the pool */
};

static uint64_t *_Atomic slots[SLOTS];
static atomic_uint damaged;

/* Each word of a block holds its seed, which also gives its length. */
static size_t words_of(uint64_t seed)
{
    return 1 + (seed % MOST_WORDS >> seed / MOST_WORDS % 10);
}

static uint64_t *filled_block(uint64_t seed)
{
    uint64_t *block = nt_pool_allocate(words_of(seed) * sizeof *block);
    for (size_t i = 0; i < words_of(seed); i++)
        block[i] = seed;
    return block;
}

static void check_and_free(uint64_t *block)
{
    for (size_t i = 0; block && i < words_of(block[0]); i++)
        damaged += block[i] != block[0];
    nt_pool_free(block);
}

static void *swap_blocks(void *first_seed)
{
    uint64_t seed = (uintptr_t)first_seed;
    for (unsigned round = 0; round < ROUNDS / THREADS; round++) {
        seed = nt_hash(seed, 1);
        check_and_free(atomic_exchange(&slots[(seed >> 32) % SLOTS], filled_block(seed)));
    }
    return NULL;
}

static void threads_free_each_others_blocks(void **state)
{
    (void)state;
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, swap_blocks, (void *)(i << 8)), 0);
    for (unsigned i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    for (unsigned i = 0; i < SLOTS; i++)
        check_and_free(slots[i]);
    assert_int_equal(damaged, 0);
}

static void a_block_keeps_its_bytes_as_it_grows(void **state)
{
    (void)state;
    static const char zeros[200000];
    char *block = nt_pool_zeroed(1);
    for (size_t bytes = 1; 2 * bytes < sizeof zeros; bytes *= 2) {
        nt_pool_free(memset(nt_pool_allocate(2 * bytes), 0xFF, 2 * bytes));
        block = nt_pool_resize(block, 2 * bytes);
        assert_memory_equal(block, zeros, bytes);
        memset(block + bytes, 0, bytes);
    }
    nt_pool_free(block);
}

static void freed_blocks_are_used_again(void **state)
{
    (void)state;
    void *blocks[1000];
    nt_map addresses = {0};
    for (unsigned round = 0; round < 50; round++) {
        for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
            blocks[i] = nt_pool_allocate(200);
            nt_map_add(&addresses, (uintptr_t)blocks[i]);
        }
        for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++)
            nt_pool_free(blocks[i]);
    }
#ifndef __SANITIZE_ADDRESS__ /* which has every block come from malloc */
    assert_in_range(addresses.count, 1000, 1500);
#endif
    nt_map_clear(&addresses, NULL);
}

static void a_full_pool_goes_on_with_malloc(void **state)
{
    (void)state;
    static size_t *blocks[20000]; /* 80 MB */
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        blocks[i] = nt_pool_allocate(4096);
        *blocks[i] = i;
    }
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        assert_int_equal(*blocks[i], i);
        nt_pool_free(blocks[i]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_free_each_others_blocks),
        cmocka_unit_test(a_block_keeps_its_bytes_as_it_grows),
        cmocka_unit_test(freed_blocks_are_used_again),
        cmocka_unit_test(a_full_pool_goes_on_with_malloc),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
