/* The tracer's map, index and ranges agree with plain arrays under seeded random use. */
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/cmocka.h"
#include "tracer/base/index.h"
#include "tracer/base/map.h"
#include "tracer/base/ranges.h"

enum {
    KEYS = 300,
    ADDRESSES = 200,
    ROUNDS = 20000,
};

static unsigned releases;

static void count_release(void *value)
{
    (void)value;
    releases++;
}

static uint64_t random_below(uint64_t limit)
{
    static uint64_t state;
    state = nt_hash(state, 1);
    return state % limit;
}

static void a_map_equals_an_array(void **state)
{
    (void)state;
    nt_map map = {0};
    void *expected[KEYS] = {0};
    for (uintptr_t round = 1; round <= ROUNDS; round++) {
        uint64_t key = random_below(KEYS);
        if (random_below(2)) {
            expected[key] = (void *)round;
            assert_true(nt_map_put(&map, key, expected[key]));
        } else {
            assert_ptr_equal(nt_map_remove(&map, key), expected[key]);
            expected[key] = NULL;
        }
        key = random_below(KEYS);
        assert_ptr_equal(nt_map_get(&map, key), expected[key]);
    }

    unsigned present = 0;
    for (size_t key = 0; key < KEYS; key++)
        present += expected[key] != NULL;
    assert_int_equal(map.count, present);
    releases = 0;
    nt_map_clear(&map, count_release);
    assert_int_equal(releases, present);
    assert_null(nt_map_get(&map, 0));
}

static void an_index_equals_an_array(void **state)
{
    (void)state;
    static nt_index index;
    void *expected[KEYS] = {0};
    for (uintptr_t round = 1; round <= ROUNDS; round++) {
        uint64_t key = random_below(KEYS);
        expected[key] = (void *)round;
        assert_true(nt_index_put(&index, key, expected[key]));
        if (round % 1000 == 0) {
            nt_index_blank(&index);
            memset(expected, 0, sizeof expected);
        }
        key = random_below(KEYS);
        assert_ptr_equal(nt_index_get(&index, key), expected[key]);
    }
    assert_int_equal(index.count, KEYS);
}

static void texts_that_differ_in_one_byte_hash_apart(void **state)
{
    (void)state;
    nt_map seen = {0};
    for (size_t length = 1; length < 40; length++) {
        for (size_t place = 0; place < length; place++) {
            char text[40] = {0};
            memset(text, 'a', length);
            text[place] = 'b';
            assert_true(nt_map_add(&seen, nt_hash_text(text)));
        }
    }
    nt_map_clear(&seen, NULL);
}

static void a_set_takes_each_key_once(void **state)
{
    (void)state;
    nt_map set = {0};
    assert_true(nt_map_add(&set, 0));
    assert_true(nt_map_add(&set, UINT64_MAX));
    assert_false(nt_map_add(&set, 0));
    assert_int_equal(set.count, 2);
    nt_map_clear(&set, NULL);
}

/* Clears, whole, each value that has an address in the span. Returns how many there were. */
static unsigned erase_by_hand(void **owners, nt_span span)
{
    unsigned erased = 0;
    for (uint64_t address = span.begin; address < span.end; address++) {
        void *owner = owners[address];
        erased += owner != NULL;
        for (size_t other = 0; owner && other < ADDRESSES; other++) {
            if (owners[other] == owner)
                owners[other] = NULL;
        }
    }
    return erased;
}

static void assert_lookups(const nt_ranges *ranges, void *const *owners, uint64_t address)
{
    const nt_range *at = nt_ranges_at(ranges, address);
    assert_ptr_equal(at ? at->value : NULL, owners[address]);

    const nt_range *from = nt_ranges_from(ranges, address);
    while (address + 1 < ADDRESSES && !owners[address])
        address++;
    assert_ptr_equal(from ? from->value : NULL, owners[address]);
}

static void ranges_equal_an_array(void **state)
{
    (void)state;
    nt_ranges ranges = {0};
    void *owners[ADDRESSES] = {0};
    for (uintptr_t round = 1; round <= ROUNDS; round++) {
        uint64_t begin = random_below(ADDRESSES - 8);
        nt_span span = {begin, begin + 1 + random_below(8)};
        unsigned displaced = erase_by_hand(owners, span);
        releases = 0;
        if (random_below(4)) {
            nt_ranges_put(&ranges, span, (void *)round, count_release);
            for (uint64_t address = span.begin; address < span.end; address++)
                owners[address] = (void *)round;
        } else {
            nt_ranges_erase(&ranges, span, count_release);
        }
        assert_int_equal(releases, displaced);
        assert_lookups(&ranges, owners, random_below(ADDRESSES));
    }

    releases = 0;
    nt_ranges_clear(&ranges, count_release);
    assert_int_equal(releases, erase_by_hand(owners, (nt_span){0, ADDRESSES}));
}

static void a_set_of_addresses_equals_an_array(void **state)
{
    (void)state;
    nt_ranges set = {0};
    bool included[ADDRESSES + 1] = {0};
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t begin = random_below(ADDRESSES - 16);
        nt_span span = {begin, begin + 1 + random_below(16)};
        bool include = random_below(2);
        (include ? nt_ranges_include : nt_ranges_exclude)(&set, span);
        for (uint64_t address = span.begin; address < span.end; address++)
            included[address] = include;

        uint64_t address = random_below(ADDRESSES), end = address;
        while (included[end])
            end++;
        const nt_range *range = nt_ranges_at(&set, address);
        assert_int_equal(range ? range->span.end : address, end);
    }
    nt_ranges_clear(&set, free);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_map_equals_an_array),
        cmocka_unit_test(an_index_equals_an_array),
        cmocka_unit_test(texts_that_differ_in_one_byte_hash_apart),
        cmocka_unit_test(a_set_takes_each_key_once),
        cmocka_unit_test(ranges_equal_an_array),
        cmocka_unit_test(a_set_of_addresses_equals_an_array),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
