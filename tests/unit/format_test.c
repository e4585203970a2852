/* The format table, and the decoding of elements. */
#include <float.h>
#include <math.h>

#include "kernels/format.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/samples.h"

static void names_lead_back_to_their_formats(void **state)
{
    (void)state;
    FOR_EACH_FORMAT(format)
    assert_int_equal(nt_format_named(nt_format_name(format)), format);
    assert_string_equal(nt_format_name(NT_FP8_E4M3), "fp8e4m3");
    assert_null(nt_format_name(NT_NO_FORMAT));
    assert_int_equal(nt_format_named("fp17"), NT_NO_FORMAT);
    assert_int_equal(nt_format_named(NULL), NT_NO_FORMAT);
    assert_int_equal(nt_format_bytes(NT_NO_FORMAT), 1);
    assert_false(nt_format_is_float(NT_NO_FORMAT));
}

static void sizes_and_ranges_are_the_published_ones(void **state)
{
    (void)state;
    static const struct {
        nt_format format;
        unsigned bytes;
        double max, min_normal, min_subnormal;
    } rows[] = {
        {NT_FP16, 2, 65504, 0x1p-14, 0x1p-24},
        {NT_BF16, 2, 0x1.FEp127, 0x1p-126, 0x1p-133},
        {NT_FP32, 4, FLT_MAX, FLT_MIN, FLT_TRUE_MIN},
        {NT_FP64, 8, DBL_MAX, DBL_MIN, DBL_TRUE_MIN},
        {NT_FP8_E4M3, 1, 448, 0x1p-6, 0x1p-9},
        {NT_FP8_E5M2, 1, 57344, 0x1p-14, 0x1p-16},
        {NT_INT8, 1, 127, 1, 1},
        {NT_INT16, 2, 32767, 1, 1},
        {NT_INT32, 4, 2147483647, 1, 1},
        {NT_INT64, 8, 0x1p63, 1, 1},
        {NT_UINT8, 1, 255, 1, 1},
        {NT_BOOL, 1, 1, 1, 1},
    };
    assert_int_equal(sizeof rows / sizeof *rows, NT_FORMAT_COUNT - 1);
    for (size_t index = 0; index < sizeof rows / sizeof *rows; index++) {
        nt_format format = rows[index].format;
        assert_int_equal(nt_format_bytes(format), rows[index].bytes);
        assert_int_equal(nt_format_is_float(format), rows[index].min_normal < 1);
        assert_true(nt_format_max(format) == rows[index].max);
        assert_true(nt_format_min_normal(format) == rows[index].min_normal);
        assert_true(nt_format_min_subnormal(format) == rows[index].min_subnormal);
    }
}

static void assert_decodes(nt_format format, uint64_t bits)
{
    uint8_t unaligned[1 + sizeof bits];
    put_element(unaligned + 1, format, 0, bits);
    double found = nt_format_decode(format, unaligned + 1);
    double expected = reference_value(format, bits);
    if (isnan(expected))
        assert_true(isnan(found));
    else
        assert_memory_equal(&found, &expected, sizeof found);
}

static void every_narrow_pattern_decodes(void **state)
{
    (void)state;
    FOR_EACH_FORMAT(format)
    {
        unsigned bytes = nt_format_bytes(format);
        for (uint64_t bits = 0; bytes <= 2 && bits >> 8 * bytes == 0; bits++)
            assert_decodes(format, bits);
    }
}

static void wide_patterns_decode(void **state)
{
    (void)state;
    seed_random(1);
    FOR_EACH_FORMAT(format)
    {
        unsigned width = 8 * nt_format_bytes(format);
        for (unsigned edge = 0; edge < EDGE_COUNT; edge++)
            assert_decodes(format, edge_bits(format, edge));
        for (unsigned round = 0; round < 20000; round++)
            assert_decodes(format, random_bits() >> (64 - width) >> round % width);
    }
}

static void large_integers_round_to_even(void **state)
{
    (void)state;
    assert_true(nt_format_decode(NT_INT64, &(int64_t){(1LL << 53) + 1}) == 0x1p53);
    assert_true(nt_format_decode(NT_INT64, &(int64_t){(1LL << 53) + 3}) == 0x1p53 + 4);
    assert_true(nt_format_decode(NT_INT64, &(int64_t){INT64_MIN}) == -0x1p63);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lead_back_to_their_formats),
        cmocka_unit_test(sizes_and_ranges_are_the_published_ones),
        cmocka_unit_test(every_narrow_pattern_decodes),
        cmocka_unit_test(wide_patterns_decode),
        cmocka_unit_test(large_integers_round_to_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
