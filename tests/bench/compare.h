/* Times pieces of work against a baseline, in turns, so that both meet the same noise. */
#ifndef BENCH_COMPARE_H
#define BENCH_COMPARE_H

#include <time.h>

typedef struct {
    void (*run)(void *context);
    void *context;
} bench_work;

typedef struct {
    double low, median, high; /* the 10th, 50th and 90th percentiles */
} bench_spread;

typedef struct {
    bench_spread speed; /* the baseline's time over the subject's, round by round */
    bench_spread baseline_seconds, subject_seconds;
} bench_result;

typedef struct {
    clockid_t clock;
    void (*before_round)(void); /* not timed; may be NULL */
} bench_method;

extern bench_method bench_timing; /* the wall clock, unless a benchmark changes it */

#define BENCH_MAX_ROUNDS 101

/* Runs each once to warm up, and then `rounds` times. */
bench_result bench_compare(bench_work baseline, bench_work subject, unsigned rounds);

/* Prints the ratio and its spread, and both bandwidths for work of this many bytes. */
void bench_print_bandwidth(const char *label, const bench_result *result, double bytes);

#endif
