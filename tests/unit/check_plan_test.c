/* The planner: which views it takes, and how large a launch it asks for. */
#include <string.h>

#include "kernels/job.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/samples.h"

#define BASE            0x100000
#define MULTIPROCESSORS 100
#define RESIDENT_BLOCKS (MULTIPROCESSORS * NT_BLOCKS_PER_MULTIPROCESSOR)

static nt_check_launch launch;
static nt_many_jobs planned;

static void plan_scans(const uint64_t *elements, unsigned count, unsigned multiprocessors)
{
    nt_check_job jobs[NT_CHECK_MAX_JOBS];
    for (unsigned index = 0; index < count; index++)
        jobs[index] = (nt_check_job){.view = flat_view(BASE, NT_FP16, elements[index])};
    nt_check_plan(jobs, count, BASE, multiprocessors, &launch);
    memcpy(&planned, launch.argument, sizeof planned);
}

static bool supports(nt_view view)
{
    return nt_check_supports(&view);
}

static void views_that_the_kernels_cannot_read_are_refused(void **state)
{
    (void)state;
    nt_view view = flat_view(BASE + 4, NT_FP32, 10);
    assert_true(supports(view));
    assert_false(supports(flat_view(BASE + 2, NT_FP32, 10)));
    assert_false(supports(flat_view(BASE, NT_NO_FORMAT, 10)));
    assert_false(supports(flat_view(BASE, NT_FP32, 1ULL << 50)));
    assert_true(supports(nt_view_indirect(BASE + 8, 2, &view)));
    assert_false(supports(nt_view_indirect(BASE + 4, 2, &view)));

    const int64_t sizes[] = {2, 2, 2, 2, 2, 2}, strides[] = {3, 9, 27, 81, 243, 729};
    assert_true(supports(nt_view_of(BASE, NT_FP32, NT_CHECK_MAX_RANK, sizes, strides)));
    assert_false(supports(nt_view_of(BASE, NT_FP32, NT_CHECK_MAX_RANK + 1, sizes, strides)));

    const int64_t long_sizes[] = {1LL << 32, 2}, long_strides[] = {2, 1LL << 34};
    assert_true(supports(nt_view_of(BASE, NT_FP16, 1, long_sizes, long_strides)));
    assert_false(supports(nt_view_of(BASE, NT_FP16, 2, long_sizes, long_strides)));
}

static void a_tiny_job_gets_one_warp(void **state)
{
    (void)state;
    plan_scans((uint64_t[]){1, 512, 2048}, 3, MULTIPROCESSORS);
    assert_int_equal(launch.blocks, 3);
    assert_int_equal(launch.threads, NT_WARP);
}

static void few_jobs_get_the_small_parameter(void **state)
{
    (void)state;
    const uint64_t elements[NT_FEW_JOBS + 1] = {1, 1, 1, 1, 1};
    plan_scans(elements, NT_FEW_JOBS, MULTIPROCESSORS);
    assert_string_equal(nt_check_kernel_names[launch.kernel], "nantrace_check_few");
    plan_scans(elements, NT_FEW_JOBS + 1, MULTIPROCESSORS);
    assert_string_equal(nt_check_kernel_names[launch.kernel], "nantrace_check_many");
}

static void blocks_are_shared_by_size_and_bounded_by_the_device(void **state)
{
    (void)state;
    plan_scans((uint64_t[]){3 << 26, 1, 1 << 26}, 3, MULTIPROCESSORS);
    assert_int_equal(launch.threads, NT_BLOCK_THREADS);
    assert_in_range(launch.blocks, RESIDENT_BLOCKS - 3, RESIDENT_BLOCKS);
    assert_in_range(planned.jobs[0].blocks, RESIDENT_BLOCKS * 3 / 4 - 2, RESIDENT_BLOCKS * 3 / 4);
    assert_int_equal(planned.jobs[1].blocks, 1);
    assert_int_equal(planned.jobs[2].end_block, launch.blocks);
}

/* A block beyond those would run on its own, after all the others. */
static void tiny_jobs_push_no_block_out_of_the_first_wave(void **state)
{
    (void)state;
    plan_scans((uint64_t[]){1, 1, 1, 1 << 28}, 4, MULTIPROCESSORS);
    assert_in_range(launch.blocks, RESIDENT_BLOCKS - 4, RESIDENT_BLOCKS);
}

static void no_block_gets_more_than_it_can_count(void **state)
{
    (void)state;
    plan_scans((uint64_t[]){1ULL << 38}, 1, 1);
    assert_true((1ULL << 38) / launch.blocks <= UINT32_MAX);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(views_that_the_kernels_cannot_read_are_refused),
        cmocka_unit_test(a_tiny_job_gets_one_warp),
        cmocka_unit_test(few_jobs_get_the_small_parameter),
        cmocka_unit_test(blocks_are_shared_by_size_and_bounded_by_the_device),
        cmocka_unit_test(tiny_jobs_push_no_block_out_of_the_first_wave),
        cmocka_unit_test(no_block_gets_more_than_it_can_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
