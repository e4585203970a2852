/* Prints how many bytes its views hold, for a comparison with what the simulator saw read. The
 * jobs are of one block each, so they read nothing from the scratch. */
#include <stdio.h>

#include "tests/kernels/cmocka.h"
#include "tests/kernels/operand.h"
#include "tests/kernels/suites.h"

static void small_views_of_any_alignment(void **state)
{
    (void)state;
    uint64_t bytes = 0;
    seed_random(14);
    for (unsigned round = 0; round < 400; round++) {
        nt_format format = random_format();
        bool snapshot = nt_format_is_float(format) && round % 2;
        unsigned most_rank = snapshot || round % 4 == 0 ? 0 : NT_CHECK_MAX_RANK;
        nt_view view = random_view(format, most_rank, most_rank ? 100 : 1000);
        operand held = operand_new(view, random_below(16), random_below(CONTENT_COUNT));

        nt_job_kind kind = snapshot ? NT_JOB_SNAPSHOT : NT_JOB_SCAN;
        device_run(&(nt_check_job){.kind = kind, .view = held.view, .shares = 1}, 1);
        assert_stats_of(&held, &device.results[0].stats);
        bytes += nt_view_elements(&view) * nt_format_bytes(format);
        operand_free(&held);
    }
    printf("bytes in the views: %llu\n", (unsigned long long)bytes);
}

int test_footprint(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(small_views_of_any_alignment)};
    return cmocka_run_group_tests_name("footprint", tests, NULL, NULL);
}
