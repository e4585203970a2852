/* The host scan against a plain read of the same bytes, on one thread. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "kernels/host_scan.h"
#include "tests/bench/compare.h"
#include "tests/kernels/samples.h"

#define BYTES       ((size_t)128 << 20)
#define PIECE_BYTES ((size_t)1 << 20)
#define ROUNDS      41
#define TINY_SCANS  10000

static void scan_portably(const nt_view *view, nt_stats *stats)
{
    nt_host_scan_with(NT_VECTORS_PORTABLE, view, stats);
}

static void scan_without_avx512(const nt_view *view, nt_stats *stats)
{
    nt_host_scan_with(MIN(nt_host_vectors(), NT_VECTORS_AVX2), view, stats);
}

typedef struct {
    const char *label;
    nt_format format;
    content kind;
    void (*scan)(const nt_view *view, nt_stats *stats);
} scan_case;

static const scan_case cases[] = {
    {"fp16", NT_FP16, HALF_TINY, nt_host_scan},
    {"bf16", NT_BF16, HALF_TINY, nt_host_scan},
    {"fp32", NT_FP32, HALF_TINY, nt_host_scan},
    {"fp64", NT_FP64, HALF_TINY, nt_host_scan},
    {"fp8e4m3", NT_FP8_E4M3, HALF_TINY, nt_host_scan},
    {"fp16, half of it -Inf", NT_FP16, HALF_MASKED, nt_host_scan},
    {"fp32, half of it -Inf", NT_FP32, HALF_MASKED, nt_host_scan},
    {"fp16, without AVX-512", NT_FP16, HALF_TINY, scan_without_avx512},
    {"fp32, without AVX-512", NT_FP32, HALF_TINY, scan_without_avx512},
    {"fp16, portable path", NT_FP16, HALF_TINY, scan_portably},
    {"fp32, portable path", NT_FP32, HALF_TINY, scan_portably},
};

static uint64_t *memory;
static volatile uint64_t checksum;

#ifdef __x86_64__
#define WIDEST_VECTORS __attribute__((target_clones("avx512f", "avx2", "default")))
#define AVX2_VECTORS   __attribute__((target_clones("avx2", "default")))
#else
#define WIDEST_VECTORS
#define AVX2_VECTORS
#endif

#define PLAIN_READ(name, vectors, unrolling)                                                       \
    vectors static void name(void *context)                                                        \
    {                                                                                              \
        (void)context;                                                                             \
        uint64_t sum = 0;                                                                          \
        _Pragma(unrolling) for (size_t index = 0; index < BYTES / sizeof *memory; index++) sum ^=  \
            memory[index];                                                                         \
        checksum = sum;                                                                            \
    }

PLAIN_READ(read_wide_unrolled, WIDEST_VECTORS, "GCC unroll 4")
PLAIN_READ(read_wide, WIDEST_VECTORS, "GCC unroll 1")
PLAIN_READ(read_narrow, AVX2_VECTORS, "GCC unroll 1")

/* Which loop reads fastest depends on the processor's prefetchers. */
static bench_work fastest_plain_read(void)
{
    bench_work reads[] = {{read_wide_unrolled, NULL}, {read_wide, NULL}, {read_narrow, NULL}};
    bench_work fastest = reads[0];
    for (size_t index = 1; index < sizeof reads / sizeof *reads; index++) {
        bench_result result = bench_compare(fastest, reads[index], ROUNDS);
        if (result.subject_seconds.median < result.baseline_seconds.median)
            fastest = reads[index];
    }
    return fastest;
}

static nt_view view_of_bytes(nt_format format, size_t bytes)
{
    return flat_view((uintptr_t)memory, format, bytes / nt_format_bytes(format));
}

static void scan_all(void *context)
{
    const scan_case *chosen = context;
    nt_view view = view_of_bytes(chosen->format, BYTES);
    nt_stats stats;
    chosen->scan(&view, &stats);
}

static void scan_repeatedly(void *view)
{
    nt_stats stats;
    for (unsigned scan = 0; scan < TINY_SCANS; scan++)
        nt_host_scan(view, &stats);
}

static void fill(nt_format format, content kind)
{
    nt_view piece = view_of_bytes(format, PIECE_BYTES);
    fill_view((uint8_t *)memory, &piece, kind);
    for (size_t done = PIECE_BYTES; done < BYTES; done += PIECE_BYTES)
        memcpy((uint8_t *)memory + done, memory, PIECE_BYTES);
}

static void time_small_tensors(void)
{
    fill(NT_FP32, CLEAN);
    nt_view one = view_of_bytes(NT_FP32, sizeof(float));
    nt_view many = view_of_bytes(NT_FP32, 1024 * sizeof(float));
    bench_result result = bench_compare((bench_work){scan_repeatedly, &one},
                                        (bench_work){scan_repeatedly, &many}, ROUNDS);
    printf("Host scan of fp32 in the cache: 1 element %.0f ns, 1,024 elements %.0f ns\n",
           result.baseline_seconds.median / TINY_SCANS * 1e9,
           result.subject_seconds.median / TINY_SCANS * 1e9);
}

static void time_short_runs(void)
{
    fill(NT_BF16, CLEAN);
    nt_view dense = view_of_bytes(NT_BF16, sizeof(uint16_t) * 64 * 64);
    nt_view rows = nt_view_of(dense.address, NT_BF16, 2, (int64_t[]){64, 64}, (int64_t[]){192, 1});
    bench_result result = bench_compare((bench_work){scan_repeatedly, &dense},
                                        (bench_work){scan_repeatedly, &rows}, ROUNDS);
    printf(
        "Host scan of 64 x 64 bf16 in the cache: dense %.0f ns, with gaps between rows %.0f ns\n",
        result.baseline_seconds.median / TINY_SCANS * 1e9,
        result.subject_seconds.median / TINY_SCANS * 1e9);
}

int main(void)
{
    memory = aligned_alloc(64, BYTES);
    if (!memory) {
        perror("cannot allocate the benchmark's memory");
        return EXIT_FAILURE;
    }

    bench_timing.clock = CLOCK_THREAD_CPUTIME_ID;
    fill(NT_FP32, CLEAN);
    bench_work plain_read = fastest_plain_read();
    printf("Host scan of %zu MB against a plain read: median speed (10th to 90th percentile)\n",
           BYTES >> 20);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        scan_case chosen = cases[index];
        fill(chosen.format, chosen.kind);
        bench_result result = bench_compare(plain_read, (bench_work){scan_all, &chosen}, ROUNDS);
        bench_print_bandwidth(chosen.label, &result, BYTES);
    }
    time_small_tensors();
    time_short_runs();
    free(memory);
    return EXIT_SUCCESS;
}
