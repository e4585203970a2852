/* Where the tensors of an allocation are taken to begin and end. */
#include <stdlib.h>

#include "tests/kernels/cmocka.h"
#include "tracer/core/regions.h"

enum {
    BEGIN = 1000,
    END = 9000,
    ONE_CALL = 1,
    ANOTHER_CALL = 2,
};

static nt_buffer buffer = {.span = {BEGIN, END}};

static const nt_declaration weights = {
    .name = "weights", .format = NT_FP16, .role = NT_ROLE_PARAMETER, .rank = 2, .sizes = {10, 50}};

static int forget_all(void **state)
{
    (void)state;
    nt_ranges_clear(&buffer.declared, nt_pool_free);
    nt_ranges_clear(&buffer.learnt, free);
    return 0;
}

#define assert_region(address, expected_end, expected_format)                                      \
    do {                                                                                           \
        assert_int_equal(nt_region_at(&buffer, address).end, expected_end);                        \
        assert_int_equal(nt_region_at(&buffer, address).format, expected_format);                  \
    } while (0)

static void a_tensor_ends_where_the_next_begins(void **state)
{
    (void)state;
    assert_region(BEGIN, END, NT_NO_FORMAT);
    nt_region_learn_start(&buffer, 2000, NT_FP16);
    nt_region_learn_start(&buffer, 3000, NT_FP32);
    assert_region(BEGIN, 2000, NT_NO_FORMAT);
    assert_region(2000, 3000, NT_FP16);
    assert_region(3000, END, NT_FP32);
}

static void a_slice_is_not_the_start_of_another_tensor(void **state)
{
    (void)state;
    nt_region_learn_extent(&buffer, (nt_span){2000, 4000}, NT_FP16, ONE_CALL);
    nt_region_learn_extent(&buffer, (nt_span){3000, 3500}, NT_FP16, ANOTHER_CALL);
    nt_region_learn_start(&buffer, 2500, NT_FP16);
    assert_region(2000, END, NT_FP16);
}

static void a_loop_over_a_batch_makes_no_boundary_until_a_kernel_does(void **state)
{
    (void)state;
    nt_region_learn_extent(&buffer, (nt_span){2000, 3000}, NT_FP16, ONE_CALL);
    nt_region_learn_extent(&buffer, (nt_span){3000, 4000}, NT_FP16, ONE_CALL);
    nt_region_learn_extent(&buffer, (nt_span){4000, 5000}, NT_FP16, ANOTHER_CALL);
    assert_region(2000, 4000, NT_FP16);
    nt_region_learn_start(&buffer, 3000, NT_FP16);
    assert_region(2000, 3000, NT_FP16);
}

static void a_loop_makes_no_boundary_in_what_a_kernel_was_given(void **state)
{
    (void)state;
    nt_region_learn_start(&buffer, 2000, NT_FP16);
    nt_region_learn_extent(&buffer, (nt_span){2000, 3000}, NT_FP16, ONE_CALL);
    nt_region_learn_extent(&buffer, (nt_span){3000, 4000}, NT_FP16, ONE_CALL);
    assert_region(2000, END, NT_FP16);
}

static void recycled_memory_takes_its_new_format(void **state)
{
    (void)state;
    nt_region_learn_extent(&buffer, (nt_span){2000, 4000}, NT_FP16, ONE_CALL);
    nt_region_learn_start(&buffer, 3000, NT_FP32);
    assert_region(2000, 3000, NT_NO_FORMAT);
    assert_region(3000, END, NT_FP32);
}

static void a_doubt_lasts_until_the_format_is_stated_again(void **state)
{
    (void)state;
    nt_region_learn_start(&buffer, 2000, NT_FP16);
    nt_region_doubt(&buffer, (nt_span){2000, 2100});
    nt_region_learn_start(&buffer, 2000, NT_NO_FORMAT);
    assert_true(nt_region_at(&buffer, 2000).guessed);
    nt_region_learn_start(&buffer, 2000, NT_FP16);
    assert_false(nt_region_at(&buffer, 2000).guessed);
}

static void a_declaration_overrides_what_is_learnt_until_it_is_withdrawn(void **state)
{
    (void)state;
    nt_region_learn_start(&buffer, 2400, NT_FP32);
    assert_true(nt_region_declare(&buffer, (nt_span){2000, 3000}, &weights));
    assert_false(nt_region_declare(&buffer, (nt_span){2000, 3000}, &weights));
    nt_region_learn_start(&buffer, 2600, NT_FP32);
    assert_region(BEGIN, 2000, NT_NO_FORMAT);
    assert_region(2600, 3000, NT_FP16);

    nt_region_withdraw(&buffer, 2000);
    assert_region(BEGIN, END, NT_NO_FORMAT);
}

static nt_operand labelled(nt_span span)
{
    nt_operand operand =
        nt_operand_flat("x", NT_READ, span.begin, NT_FP16, (span.end - span.begin) / 2);
    nt_region_label(&buffer, span, &operand);
    return operand;
}

static void an_operand_gets_as_much_of_a_declaration_as_fits(void **state)
{
    (void)state;
    nt_region_declare(&buffer, (nt_span){2000, 3000}, &weights);
    nt_operand whole = labelled((nt_span){2000, 3000});
    assert_int_equal(whole.rank, 2);
    assert_int_equal(whole.strides[0], 50);

    nt_operand part = labelled((nt_span){2100, 3000});
    assert_string_equal(part.name, "weights");
    assert_int_equal(part.role, NT_ROLE_PARAMETER);
    assert_int_equal(part.rank, 1);

    nt_operand longer = labelled((nt_span){2000, 3002});
    assert_null(longer.name);
    assert_int_equal(longer.role, NT_NO_ROLE);
}

#define TEST(function) cmocka_unit_test_teardown(function, forget_all)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(a_tensor_ends_where_the_next_begins),
        TEST(a_slice_is_not_the_start_of_another_tensor),
        TEST(a_loop_over_a_batch_makes_no_boundary_until_a_kernel_does),
        TEST(a_loop_makes_no_boundary_in_what_a_kernel_was_given),
        TEST(recycled_memory_takes_its_new_format),
        TEST(a_doubt_lasts_until_the_format_is_stated_again),
        TEST(a_declaration_overrides_what_is_learnt_until_it_is_withdrawn),
        TEST(an_operand_gets_as_much_of_a_declaration_as_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
