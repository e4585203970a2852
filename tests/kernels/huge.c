/* A run of more than 2^32 elements, which only hardware can scan in good time. */
#include "tests/kernels/cmocka.h"
#include "tests/kernels/device.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/samples.h"
#include "tests/kernels/suites.h"

#define ELEMENTS ((1ULL << 32) + (1U << 20) + 3)
#define BAD      ((1ULL << 32) + 77)

static void counts_and_offsets_past_32_bits(void **state)
{
    (void)state;
    CUdeviceptr memory;
    DRIVER(cuMemAlloc, &memory, ELEMENTS);
    DRIVER(cuMemsetD8, memory, 0, ELEMENTS);
    nt_check_job job = {.kind = NT_JOB_SNAPSHOT, .shares = 1};
    job.view = flat_view(memory, NT_FP8_E4M3, ELEMENTS);

    nt_stats expected = {.elements = ELEMENTS, .zeros = ELEMENTS};
    device_run(&job, 1);
    assert_same_stats(&job.view, &device.results[0].stats, &expected);

    DRIVER(cuMemsetD8, memory + BAD, POISON, 1);
    job.kind = NT_JOB_COMPARE;
    device_run(&job, 1);
    assert_int_equal(device.results[0].change.gained, 1 << NT_NAN);
    assert_in_range(BAD, device.results[0].change.begin, device.results[0].change.end - 1);

    expected.zeros--;
    expected.non_finite[NT_NAN] = 1;
    expected.first_bad = expected.last_bad = BAD;
    job.kind = NT_JOB_SCAN;
    device_run(&job, 1);
    assert_same_stats(&job.view, &device.results[0].stats, &expected);

    /* Every other element: the rows, too, are then numbered past 31 bits. */
    job.view = nt_view_of(memory + 1, NT_FP8_E4M3, 1, (int64_t[]){ELEMENTS / 2}, (int64_t[]){2});
    expected.elements = ELEMENTS / 2;
    expected.zeros = ELEMENTS / 2 - 1;
    expected.first_bad = expected.last_bad = BAD - 1;
    device_run(&job, 1);
    assert_same_stats(&job.view, &device.results[0].stats, &expected);
    DRIVER(cuMemFree, memory);
}

int test_huge(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(counts_and_offsets_past_32_bits)};
    return cmocka_run_group_tests_name("huge", tests, NULL, NULL);
}
