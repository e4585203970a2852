/* The timing that the benchmarks share. */
#include "tests/bench/compare.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

bench_method bench_timing = {.clock = CLOCK_MONOTONIC};

static double seconds_of(bench_work work)
{
    struct timespec start, end;
    clock_gettime(bench_timing.clock, &start);
    work.run(work.context);
    clock_gettime(bench_timing.clock, &end);
    return (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;
}

static int compare_doubles(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static bench_spread spread_of(double *values, unsigned count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return (bench_spread){values[count / 10], values[count / 2], values[count - 1 - count / 10]};
}

bench_result bench_compare(bench_work baseline, bench_work subject, unsigned rounds)
{
    assert(rounds >= 1 && rounds <= BENCH_MAX_ROUNDS);
    double baselines[BENCH_MAX_ROUNDS], subjects[BENCH_MAX_ROUNDS], speeds[BENCH_MAX_ROUNDS];
    seconds_of(baseline);
    seconds_of(subject);
    for (unsigned round = 0; round < rounds; round++) {
        if (bench_timing.before_round)
            bench_timing.before_round();
        baselines[round] = seconds_of(baseline);
        subjects[round] = seconds_of(subject);
        speeds[round] = baselines[round] / subjects[round];
    }
    return (bench_result){spread_of(speeds, rounds), spread_of(baselines, rounds),
                          spread_of(subjects, rounds)};
}

void bench_print_bandwidth(const char *label, const bench_result *result, double bytes)
{
    printf("  %-36s %4.0f%% (%.0f%% to %.0f%%)  %.1f GB/s against %.1f\n", label,
           100 * result->speed.median, 100 * result->speed.low, 100 * result->speed.high,
           bytes / result->subject_seconds.median / 1e9,
           bytes / result->baseline_seconds.median / 1e9);
}
