/* Snapshots and comparisons: what was written is seen, and stale bytes are never blamed. */
#include <string.h>

#include "kernels/job.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/operand.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/suites.h"

static nt_check_job job_for(const operand *held, nt_job_kind kind, unsigned share, unsigned shares)
{
    return (nt_check_job){.kind = kind, .view = held->view, .share = share, .shares = shares};
}

/* The more shares, the larger each part. */
static void snapshot(const operand *held, unsigned shares)
{
    nt_check_job job = job_for(held, NT_JOB_SNAPSHOT, shares - 1, shares);
    operand_upload(held);
    device_run(&job, 1);
    assert_stats_of(held, &device.results[0].stats);
}

static nt_check_result compare(const operand *held, unsigned shares)
{
    nt_check_job job = job_for(held, NT_JOB_COMPARE, shares - 1, shares);
    operand_upload(held);
    device_run(&job, 1);
    return device.results[0];
}

static nt_kinds kinds_in(const operand *held, uint64_t begin, uint64_t end)
{
    nt_view stretch = flat_view(0, held->view.format, end - begin);
    nt_stats stats =
        reference_scan(&stretch, held->bytes + begin * nt_format_bytes(stretch.format));
    return nt_stats_kinds(&stats);
}

static void assert_unchanged(const operand *held, const nt_check_result *result)
{
    assert_same_stats(&held->view, &result->stats, &(nt_stats){0});
    assert_int_equal(result->change.begin, 0);
    assert_int_equal(result->change.end, 0);
    assert_int_equal(result->change.gained, 0);
    assert_int_equal(result->change.kept, kinds_in(held, 0, held->view.run));
}

static operand random_run(nt_format format, content kind)
{
    return operand_new(random_view(format, 0, 30000), random_below(NT_VECTOR_BYTES), kind);
}

static unsigned random_shares(void)
{
    return random_below(2) ? 1 : NT_CHECK_MAX_SHARES;
}

static void nothing_written_is_nothing_changed(void **state)
{
    (void)state;
    seed_random(7);
    FOR_EACH_FLOAT(format)
    {
        for (unsigned round = 0; round < 3 * CONTENT_COUNT; round++) {
            operand held = random_run(format, round % CONTENT_COUNT);
            unsigned shares = random_shares();
            snapshot(&held, shares);
            nt_check_result result = compare(&held, shares);
            assert_unchanged(&held, &result);
            operand_free(&held);
        }
    }
}

/* In a small view a part is one vector, or one edge: the comparison covers that and no more. */
static void one_write_is_found_wherever_it_is(void **state)
{
    (void)state;
    seed_random(8);
    FOR_EACH_FLOAT(format)
    {
        unsigned bytes = nt_format_bytes(format), per_vector = NT_VECTOR_BYTES / bytes;
        uint64_t elements = 4ULL * per_vector;
        operand held = operand_new(flat_view(0, format, elements), 1, CLEAN);
        for (uint64_t offset = 0; offset < elements; offset++) {
            snapshot(&held, 1);
            operand_put(&held, offset, non_finite_bits(format, offset % NT_KIND_COUNT));
            nt_check_result result = compare(&held, 1);

            uint64_t next = ((offset + 1) / per_vector + 1) * per_vector - 1;
            uint64_t begin = next < per_vector ? 0 : next - per_vector;
            uint64_t end = next < elements ? next : elements;
            assert_int_equal(result.change.begin, begin);
            assert_int_equal(result.change.end, end);
            assert_int_equal(result.change.gained, kinds_in(&held, offset, offset + 1));
            assert_int_equal(result.change.kept, kinds_in(&held, 0, begin));

            nt_view part = flat_view(0, format, end - begin);
            nt_stats expected = reference_scan(&part, held.bytes + begin * bytes);
            expected.first_bad += begin;
            expected.last_bad += begin;
            assert_same_stats(&part, &result.stats, &expected);
        }
        operand_free(&held);
    }
}

/* A kernel writes a stretch of a buffer that holds stale values of every kind. */
static void write_over_garbage(nt_format format, content written)
{
    operand held = random_run(format, random_below(2) ? NOTHING_FINITE : HALF_MASKED);
    unsigned shares = random_shares();
    snapshot(&held, shares);

    uint64_t run = held.view.run, begin = random_below(run);
    nt_view stretch = flat_view(0, format, 1 + random_below(run - begin));
    uint8_t *bytes = held.bytes + begin * nt_format_bytes(format);
    fill_view(bytes, &stretch, written);
    nt_check_result result = compare(&held, shares);

    nt_kinds changed = nt_stats_kinds(&result.stats);
    assert_int_equal(result.change.gained & ~kinds_in(&held, begin, begin + stretch.run), 0);
    assert_int_equal(changed | result.change.kept, kinds_in(&held, 0, run));
    if (written == CLEAN) {
        assert_true(result.change.begin <= begin);
        assert_in_range(result.change.end, begin + stretch.run, run);
        assert_in_range(result.stats.elements, stretch.run,
                        result.change.end - result.change.begin);
    }
    operand_free(&held);
}

static void stale_values_are_never_gained(void **state)
{
    (void)state;
    seed_random(9);
    FOR_EACH_FLOAT(format)
    {
        for (unsigned round = 0; round < 30; round++)
            write_over_garbage(format, round % 3 ? CLEAN : HALF_MASKED);
    }
}

/* Here parts are so large that their counts of NaN saturate, and cannot show the write. */
static void a_computed_nan_over_all_ones_is_gained(void **state)
{
    (void)state;
    seed_random(10);
    FOR_EACH_FLOAT(format)
    {
        operand held = operand_new(flat_view(0, format, 40000), 0, CLEAN);
        memset(held.bytes, POISON, span_bytes(&held.view));
        snapshot(&held, NT_CHECK_MAX_SHARES);

        uint64_t offset = random_below(held.view.run);
        operand_put(&held, offset, non_finite_bits(format, NT_NAN));
        nt_change change = compare(&held, NT_CHECK_MAX_SHARES).change;
        assert_int_equal(change.gained, 1 << NT_NAN);
        assert_int_equal(change.kept, 1 << NT_NAN);
        assert_in_range(offset, change.begin, change.end - 1);
        operand_free(&held);
    }
}

/* Negating everything, or swapping two words, would escape a sum or an exclusive or. */
static void changes_that_cancel_in_a_checksum_are_seen(void **state)
{
    (void)state;
    seed_random(11);
    FOR_EACH_FLOAT(format)
    {
        operand held = operand_new(flat_view(0, format, 8192), 0, CLEAN);
        size_t bytes = nt_format_bytes(format), size = span_bytes(&held.view);
        snapshot(&held, 1);
        for (size_t top = bytes - 1; top < size; top += bytes)
            held.bytes[top] ^= 0x80;
        nt_check_result result = compare(&held, 1);
        assert_stats_of(&held, &result.stats);

        snapshot(&held, 1);
        uint64_t *words = (uint64_t *)held.bytes, first = words[0];
        words[0] = words[1];
        words[1] = first;
        assert_int_equal(compare(&held, 1).stats.elements, NT_VECTOR_BYTES / bytes);
        operand_free(&held);
    }
}

/* Neighbouring shares are filled to the brim, in launches that also scan. */
static void snapshots_leave_each_other_alone(void **state)
{
    (void)state;
    enum {
        COUNT = NT_CHECK_MAX_JOBS,
        SHARES = NT_CHECK_MAX_SHARES
    };
    operand operands[COUNT];
    nt_check_job jobs[COUNT];
    seed_random(12);
    for (unsigned index = 0; index < COUNT; index++) {
        nt_view view = flat_view(0, index % 2 ? NT_FP32 : NT_BF16, 30000 + 100 * index);
        operands[index] = operand_new(view, 1, FEW_EDGES);
        nt_job_kind kind = index % 4 == 3 ? NT_JOB_SCAN : NT_JOB_SNAPSHOT;
        jobs[index] = job_for(&operands[index], kind, index, SHARES);
    }
    device_run(jobs, COUNT);
    for (unsigned index = 0; index < COUNT; index++) {
        assert_stats_of(&operands[index], &device.results[index].stats);
        if (jobs[index].kind == NT_JOB_SNAPSHOT)
            jobs[index].kind = NT_JOB_COMPARE;
    }

    assert_scans_agree(operands, COUNT);
    device_run(jobs, COUNT);
    for (unsigned index = 0; index < COUNT; index++) {
        if (jobs[index].kind == NT_JOB_COMPARE)
            assert_unchanged(&operands[index], &device.results[index]);
        else
            assert_stats_of(&operands[index], &device.results[index].stats);
        operand_free(&operands[index]);
    }
}

/* Many blocks, and summaries up to the last byte of the scratch. */
static void a_view_with_more_vectors_than_the_scratch_has_parts(void **state)
{
    (void)state;
    seed_random(13);
    uint64_t elements = 2 * NT_SCRATCH_PARTS + 1001;
    operand held = operand_new(flat_view(0, NT_FP64, elements), 1, CLEAN);
    operand_put(&held, 5, non_finite_bits(NT_FP64, NT_NAN));
    snapshot(&held, 1);

    operand_put(&held, 100000, non_finite_bits(NT_FP64, NT_POS_INF));
    operand_put(&held, 200000, non_finite_bits(NT_FP64, NT_NEG_INF));
    nt_check_result result = compare(&held, 1);
    assert_int_equal(result.change.gained, 1 << NT_POS_INF | 1 << NT_NEG_INF);
    assert_int_equal(result.change.kept, 1 << NT_NAN);
    assert_int_equal(result.stats.elements, 8); /* two parts of two vectors */
    assert_int_equal(result.stats.first_bad, 100000);
    assert_int_equal(result.stats.last_bad, 200000);
    assert_in_range(result.change.begin, 100000 - 4 * NT_WARP, 100000);
    assert_in_range(result.change.end, 200001, 200000 + 4 * NT_WARP);
    operand_free(&held);
}

int test_snapshots(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_written_is_nothing_changed),
        cmocka_unit_test(one_write_is_found_wherever_it_is),
        cmocka_unit_test(stale_values_are_never_gained),
        cmocka_unit_test(a_computed_nan_over_all_ones_is_gained),
        cmocka_unit_test(changes_that_cancel_in_a_checksum_are_seen),
        cmocka_unit_test(snapshots_leave_each_other_alone),
        cmocka_unit_test(a_view_with_more_vectors_than_the_scratch_has_parts),
    };
    return cmocka_run_group_tests_name("snapshots", tests, NULL, NULL);
}
