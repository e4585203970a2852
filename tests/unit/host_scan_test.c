/* Each host scan gives the reference's bits. ASan sees any read past either end of a view. */
#include <fenv.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/host_scan.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/samples.h"

static void assert_scans_agree(nt_view view, const uint8_t *bytes)
{
    view.address = (uintptr_t)bytes;
    nt_stats expected = reference_scan(&view, bytes), found;
    nt_host_scan(&view, &found);
    assert_same_stats(&view, &found, &expected);
    for (nt_vectors narrower = 0; narrower < nt_host_vectors(); narrower++) {
        nt_host_scan_with(narrower, &view, &found);
        assert_same_stats(&view, &found, &expected);
    }
}

/* Long enough for a row, and for the vector loop and the loop after it. */
static void scan_copies(nt_format format, uint64_t bits)
{
    uint8_t bytes[128 + 72];
    uint64_t count = sizeof bytes / nt_format_bytes(format) - 1;
    for (uint64_t offset = 0; offset < count; offset++)
        put_element(bytes, format, offset, bits);
    assert_scans_agree(flat_view(0, format, count), bytes);
}

static void every_narrow_pattern_and_every_edge_alone(void **state)
{
    (void)state;
    FOR_EACH_FORMAT(format)
    {
        unsigned bytes = nt_format_bytes(format);
        for (uint64_t bits = 0; bytes <= 2 && bits >> 8 * bytes == 0; bits++)
            scan_copies(format, bits);
        for (unsigned edge = 0; edge < EDGE_COUNT; edge++)
            scan_copies(format, edge_bits(format, edge));
    }
}

static void every_pair_of_edges(void **state)
{
    (void)state;
    FOR_EACH_FORMAT(format)
    {
        for (unsigned pair = 0; pair < EDGE_COUNT * EDGE_COUNT; pair++) {
            uint8_t bytes[256];
            put_element(bytes, format, 0, edge_bits(format, pair / EDGE_COUNT));
            put_element(bytes, format, 1, edge_bits(format, pair % EDGE_COUNT));
            assert_scans_agree(flat_view(0, format, 2), bytes);

            uint64_t in_rows = sizeof bytes / nt_format_bytes(format);
            for (uint64_t offset = 2; offset < in_rows; offset++)
                put_element(bytes, format, offset, edge_bits(format, pair % EDGE_COUNT));
            assert_scans_agree(flat_view(0, format, in_rows), bytes);
        }
    }
}

/* `lead` bytes come first, so that the elements need not be aligned even to their own size. */
static void scan_filled(nt_view view, size_t lead, content kind)
{
    uint8_t *memory = malloc(lead + span_bytes(&view));
    assert_non_null(memory);
    memset(memory, POISON, lead);
    fill_view(memory + lead, &view, kind);
    assert_scans_agree(view, memory + lead);
    free(memory);
}

static void random_views(void **state)
{
    (void)state;
    seed_random(1);
    for (unsigned round = 0; round < 3000; round++) {
        nt_view view = random_view(random_format(), 8, round % 30 ? 2000 : 100000);
        scan_filled(view, round % 2 ? random_below(32) : 0, random_below(CONTENT_COUNT));
    }
}

/* More of one class than a narrow counter could hold, both adjacent and strided. */
static void long_lines(void **state)
{
    (void)state;
    seed_random(2);
    FOR_EACH_FORMAT(format)
    {
        for (int64_t stride = 1; stride <= 2; stride++) {
            nt_view view = nt_view_of(0, format, 1, (int64_t[]){140001}, &stride);
            scan_filled(view, 0, HALF_TINY);
            scan_filled(view, 0, HALF_MASKED);
        }
    }
}

/* The scan takes each block for one like the last, until it finds otherwise. */
static void blocks_of_each_content_follow_each_other(void **state)
{
    (void)state;
    enum {
        PIECE_BYTES = 20000,
        PIECES = 2 * CONTENT_COUNT * CONTENT_COUNT,
    };
    seed_random(3);
    uint8_t *memory = malloc((size_t)PIECES * PIECE_BYTES);
    assert_non_null(memory);
    FOR_EACH_FORMAT(format)
    {
        nt_view piece = flat_view(0, format, PIECE_BYTES / nt_format_bytes(format));
        for (size_t index = 0; index < PIECES; index++) {
            size_t pair = index / 2;
            content kind = index % 2 ? pair % CONTENT_COUNT : pair / CONTENT_COUNT;
            fill_view(memory + index * PIECE_BYTES, &piece, kind);
        }
        assert_scans_agree(flat_view(0, format, PIECES * piece.run), memory);
    }
    free(memory);
}

static void an_empty_view_has_empty_statistics(void **state)
{
    (void)state;
    assert_scans_agree(flat_view(0, NT_FP32, 0), NULL);
}

/* Floating-point code would raise a flag on the signalling NaN, and round the integer upward. */
static void the_floating_point_environment_plays_no_part(void **state)
{
    (void)state;
    const uint32_t floats[] = {0x7F800001, 0x00000001, 0xFF7FFFFF};
    const int64_t integer = (1LL << 53) + 1;
    nt_view of_floats = flat_view((uintptr_t)floats, NT_FP32, 3);
    nt_view of_integer = flat_view((uintptr_t)&integer, NT_INT64, 1);
    nt_stats stats;

    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    nt_host_scan(&of_floats, &stats);
    nt_host_scan(&of_integer, &stats);
    int raised = fetestexcept(FE_ALL_EXCEPT);
    fesetround(FE_TONEAREST);
    assert_int_equal(raised, 0);
    assert_true(stats.max == 0x1p53);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_narrow_pattern_and_every_edge_alone),
        cmocka_unit_test(every_pair_of_edges),
        cmocka_unit_test(random_views),
        cmocka_unit_test(long_lines),
        cmocka_unit_test(blocks_of_each_content_follow_each_other),
        cmocka_unit_test(an_empty_view_has_empty_statistics),
        cmocka_unit_test(the_floating_point_environment_plays_no_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
