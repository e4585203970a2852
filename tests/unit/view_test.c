/* Views hold the elements of the tensors that they describe, in as few runs as can be. */
#include <stdlib.h>

#include "kernels/view.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/samples.h"

#define BASE       0x100000
#define LIST(...)  ((int64_t[]){__VA_ARGS__})
#define MOST_RANK  5
#define MOST_SIZE  4
#define MOST_ITEMS 1024 /* MOST_SIZE to the power of MOST_RANK */

static void a_permuted_dense_tensor_is_one_run(void **state)
{
    (void)state;
    nt_view view = nt_view_of(BASE, NT_FP16, 4, LIST(5, 1, 2, 3), LIST(1, 99, 15, 5));
    assert_int_equal(view.address, BASE);
    assert_int_equal(view.format, NT_FP16);
    assert_int_equal(view.rank, 0);
    assert_int_equal(view.run, 30);
}

static void gaps_between_columns_are_kept(void **state)
{
    (void)state;
    nt_view view = nt_view_of(BASE, NT_FP32, 3, LIST(3, 4, 2), LIST(1, 5, 20));
    assert_int_equal(view.run, 3);
    assert_int_equal(view.rank, 1);
    assert_int_equal(view.sizes[0], 8);
    assert_int_equal(view.strides[0], 5);
    assert_int_equal(nt_view_elements(&view), 24);
    assert_int_equal(nt_view_span(&view), 38);
}

static void scalars_broadcasts_and_empty_tensors(void **state)
{
    (void)state;
    nt_view scalar = nt_view_of(BASE, NT_FP32, 0, NULL, NULL);
    nt_view broadcast = nt_view_of(BASE, NT_FP32, 2, LIST(7, 3), LIST(0, 1));
    nt_view empty = nt_view_of(BASE, NT_FP32, 3, LIST(4, 0, 3), LIST(-9, 0, 2));
    assert_int_equal(nt_view_elements(&scalar), 1);
    assert_int_equal(nt_view_elements(&broadcast), 3);
    assert_int_equal(nt_view_elements(&empty), 0);
    assert_int_equal(nt_view_span(&empty), 0);
}

static int compare_addresses(const void *first, const void *second)
{
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

/* Lists the addresses of a tensor of fp32, with a broadcast element once. Gives their number. */
static size_t list_tensor(unsigned rank, const int64_t *sizes, const int64_t *strides,
                          uint64_t *addresses)
{
    size_t count = 1;
    addresses[0] = BASE;
    for (unsigned dim = 0; dim < rank; dim++) {
        size_t longer = strides[dim] ? count * sizes[dim] : count;
        for (size_t index = count; index < longer; index++)
            addresses[index] = addresses[index - count] + strides[dim] * sizeof(float);
        count = longer;
    }
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    return count;
}

static void random_tensors_keep_their_elements(void **state)
{
    (void)state;
    static const int64_t choices[] = {0, 1, 1, -1, 2, 3, -3, 4, 6, -6, 8, 12, 16, 50};
    seed_random(1);
    for (unsigned round = 0; round < 5000; round++) {
        int64_t sizes[MOST_RANK], strides[MOST_RANK];
        for (unsigned dim = 0; dim < MOST_RANK; dim++) {
            sizes[dim] = 1 + (int64_t)random_below(MOST_SIZE);
            strides[dim] = choices[random_below(sizeof choices / sizeof *choices)];
        }
        unsigned rank = 1 + round % MOST_RANK;
        uint64_t expected[MOST_ITEMS], found[MOST_ITEMS];
        size_t count = list_tensor(rank, sizes, strides, expected);

        nt_view view = nt_view_of(BASE, NT_FP32, rank, sizes, strides);
        assert_int_equal(nt_view_elements(&view), count);
        for (size_t index = 0; index < count; index++)
            found[index] = view.address + reference_offset(&view, index) * sizeof(float);
        qsort(found, count, sizeof *found, compare_addresses);
        assert_memory_equal(found, expected, count * sizeof *found);
        assert_int_equal(view.address, expected[0]);
        assert_int_equal(span_bytes(&view), expected[count - 1] + sizeof(float) - expected[0]);
    }
}

static void indirect_members_are_numbered_end_to_end(void **state)
{
    (void)state;
    nt_view each = nt_view_of(0, NT_FP16, 2, LIST(3, 4), LIST(1, 5));
    nt_view all = nt_view_indirect(BASE, 6, &each);
    assert_true(all.indirect);
    assert_int_equal(all.address, BASE);
    assert_int_equal(nt_view_elements(&all), 72);
    assert_int_equal(reference_offset(&all, 12), 18);
    assert_int_equal(nt_view_span(&all), 108);

    nt_view none = nt_view_indirect(BASE, 0, &each);
    assert_int_equal(nt_view_elements(&none), 0);
}

static void the_greatest_rank_can_be_made_indirect(void **state)
{
    (void)state;
    int64_t sizes[NT_MAX_RANK], strides[NT_MAX_RANK];
    for (int64_t dim = 0, stride = 3; dim < NT_MAX_RANK; dim++, stride *= 3) {
        sizes[dim] = 2;
        strides[dim] = stride;
    }
    nt_view each = nt_view_of(0, NT_FP16, NT_MAX_RANK, sizes, strides);
    nt_view all = nt_view_indirect(BASE, 3, &each);
    assert_int_equal(nt_view_elements(&all), 3 << NT_MAX_RANK);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_permuted_dense_tensor_is_one_run),
        cmocka_unit_test(gaps_between_columns_are_kept),
        cmocka_unit_test(scalars_broadcasts_and_empty_tensors),
        cmocka_unit_test(random_tensors_keep_their_elements),
        cmocka_unit_test(indirect_members_are_numbered_end_to_end),
        cmocka_unit_test(the_greatest_rank_can_be_made_indirect),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
