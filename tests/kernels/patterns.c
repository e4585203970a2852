/* Bit patterns: each is classified and ordered rightly, on each of the kernels' paths. */
#include "kernels/job.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/operand.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/suites.h"

/* Operands of one shape, which are scanned whenever a launch's worth have been filled. */
typedef struct {
    operand operands[NT_CHECK_MAX_JOBS];
    unsigned filled;
} queue;

static queue queue_new(nt_format format, uint64_t elements, unsigned lead)
{
    queue waiting = {.filled = 0};
    for (unsigned index = 0; index < NT_CHECK_MAX_JOBS; index++)
        waiting.operands[index] = operand_new(flat_view(0, format, elements), lead, CLEAN);
    return waiting;
}

/* Fills the next operand with `count` consecutive patterns, over and over. */
static void queue_add(queue *waiting, uint64_t first, uint64_t count)
{
    operand *next = &waiting->operands[waiting->filled++];
    for (uint64_t offset = 0; offset < next->view.run; offset++)
        operand_put(next, offset, first + offset % count);
    operand_upload(next);
    if (waiting->filled == NT_CHECK_MAX_JOBS) {
        assert_scans_agree(waiting->operands, waiting->filled);
        waiting->filled = 0;
    }
}

static void queue_finish(queue *waiting)
{
    if (waiting->filled > 0)
        assert_scans_agree(waiting->operands, waiting->filled);
    for (unsigned index = 0; index < NT_CHECK_MAX_JOBS; index++)
        operand_free(&waiting->operands[index]);
}

/* Whether two patterns add to the same counts. */
static bool are_alike(nt_format format, uint64_t first, uint64_t second)
{
    nt_view one = flat_view(0, format, 1);
    nt_stats a = reference_scan(&one, (const uint8_t *)&first);
    nt_stats b = reference_scan(&one, (const uint8_t *)&second);
    return nt_stats_kinds(&a) == nt_stats_kinds(&b) && a.zeros == b.zeros &&
           a.subnormals == b.subnormals && a.at_limit == b.at_limit;
}

/* A job holds patterns of one class only, so that no mistake can be cancelled by another. */
static void scan_all_patterns(nt_format format, uint64_t elements, unsigned lead, uint64_t group)
{
    queue waiting = queue_new(format, elements, lead);
    uint64_t patterns = 1ULL << 8 * nt_format_bytes(format);
    for (uint64_t first = 0, count; first < patterns; first += count) {
        for (count = 1; count < group && first + count < patterns; count++) {
            if (!are_alike(format, first, first + count))
                break;
        }
        queue_add(&waiting, first, count);
    }
    queue_finish(&waiting);
}

static const nt_format halves[] = {NT_FP16, NT_BF16};

/* An odd group puts each pattern in both lanes of a word. */
static void every_16_bit_pattern_in_tiles(void **state)
{
    (void)state;
    for (unsigned index = 0; index < 2; index++)
        scan_all_patterns(halves[index], NT_TILE_BYTES / 2, 0, 127);
}

/* Nine elements make one vector, and one element after it. */
static void every_16_bit_pattern_alone(void **state)
{
    (void)state;
    for (unsigned index = 0; index < 2; index++)
        scan_all_patterns(halves[index], 9, 0, 1);
}

/* This many, after a lead of one element, take every path: head, tile, vector and tail. */
static uint64_t elements_for_every_path(nt_format format)
{
    return (NT_TILE_BYTES + 3 * NT_VECTOR_BYTES) / nt_format_bytes(format);
}

static void every_8_bit_pattern_alone(void **state)
{
    (void)state;
    FOR_EACH_FORMAT(format)
    {
        if (nt_format_bytes(format) == 1)
            scan_all_patterns(format, elements_for_every_path(format), 1, 1);
    }
}

static void every_edge_value_alone(void **state)
{
    (void)state;
    FOR_EACH_FORMAT(format)
    {
        queue waiting = queue_new(format, elements_for_every_path(format), 1);
        for (unsigned edge = 0; edge < EDGE_COUNT; edge++)
            queue_add(&waiting, edge_bits(format, edge), 1);
        queue_finish(&waiting);
    }
}

/* Each lane of each word of each load is met by each edge value, with clean values around it. */
static void one_edge_value_among_clean_ones(void **state)
{
    (void)state;
    seed_random(1);
    FOR_EACH_FLOAT(format)
    {
        uint64_t per_vector = NT_VECTOR_BYTES / nt_format_bytes(format);
        nt_view tile = flat_view(0, format, NT_TILE_VECTORS * per_vector);
        for (uint64_t place = 0; place < NT_LOADS_IN_FLIGHT * per_vector; place++) {
            operand operands[EDGE_COUNT];
            for (unsigned edge = 0; edge < EDGE_COUNT; edge++) {
                uint64_t vector = place / per_vector * NT_WARP + random_below(NT_WARP);
                operands[edge] = operand_new(tile, 0, edge / 2 % 2 ? POSITIVE : NEGATIVE);
                operand_put(&operands[edge], vector * per_vector + place % per_vector,
                            edge_bits(format, edge));
                operand_upload(&operands[edge]);
            }
            assert_scans_agree(operands, EDGE_COUNT);
            for (unsigned edge = 0; edge < EDGE_COUNT; edge++)
                operand_free(&operands[edge]);
        }
    }
}

int test_patterns(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_16_bit_pattern_in_tiles),
        cmocka_unit_test(every_16_bit_pattern_alone),
        cmocka_unit_test(every_8_bit_pattern_alone),
        cmocka_unit_test(every_edge_value_alone),
        cmocka_unit_test(one_edge_value_among_clean_ones),
    };
    return cmocka_run_group_tests_name("patterns", tests, NULL, NULL);
}
