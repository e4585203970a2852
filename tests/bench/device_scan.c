/* Usage: device-scan [--rehearse]
 * The check kernels against a plain read kernel and a device copy of the same bytes. A rehearsal
 * takes the same steps at a small size, and prints no figure. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/bench/compare.h"
#include "tests/kernels/device.h"
#include "tests/kernels/samples.h"

#define PIECE_BYTES                    ((size_t)64 << 10)
#define READ_THREADS                   256
#define READ_BLOCKS_PER_MULTIPROCESSOR 8

typedef struct {
    size_t bytes;
    unsigned rounds, launches; /* many launches to a wait, so that the wait does not count */
} scale;

static const scale full = {(size_t)256 << 20, 31, 20}, rehearsal = {2 * PIECE_BYTES, 1, 1};

typedef struct {
    const char *label;
    nt_format format;
    content kind;
    nt_job_kind job;
    int64_t run; /* rows this long with 8 elements between them, or 0 for one run */
} scan_case;

static const scan_case cases[] = {
    {"fp16", NT_FP16, HALF_TINY, NT_JOB_SCAN, 0},
    {"bf16", NT_BF16, HALF_TINY, NT_JOB_SCAN, 0},
    {"fp32", NT_FP32, HALF_TINY, NT_JOB_SCAN, 0},
    {"fp64", NT_FP64, HALF_TINY, NT_JOB_SCAN, 0},
    {"fp8e4m3", NT_FP8_E4M3, HALF_TINY, NT_JOB_SCAN, 0},
    {"fp16, half of it -Inf", NT_FP16, HALF_MASKED, NT_JOB_SCAN, 0},
    {"fp16, in rows of 504", NT_FP16, HALF_TINY, NT_JOB_SCAN, 504},
    {"fp16, snapshot", NT_FP16, HALF_TINY, NT_JOB_SNAPSHOT, 0},
    {"fp16, comparison", NT_FP16, HALF_TINY, NT_JOB_COMPARE, 0},
};

static const scale *size = &full;
static CUdeviceptr source, destination;
static CUfunction read_kernel;

static void plain_read(void *context)
{
    (void)context;
    size_t vectors = size->bytes / 16;
    void *arguments[] = {&source, &vectors, &destination};
    for (unsigned launch = 0; launch < size->launches; launch++)
        DRIVER(cuLaunchKernel, read_kernel, device.multiprocessors * READ_BLOCKS_PER_MULTIPROCESSOR,
               1, 1, READ_THREADS, 1, 1, 0, NULL, arguments, NULL);
    DRIVER(cuStreamSynchronize, NULL);
}

/* Half the bytes are read and half written, so that as many cross the bus. */
static void copy(void *context)
{
    (void)context;
    for (unsigned launch = 0; launch < size->launches; launch++)
        DRIVER(cuMemcpyDtoD, destination, source, size->bytes / 2);
    DRIVER(cuStreamSynchronize, NULL);
}

static void check(void *job)
{
    for (unsigned launch = 0; launch < size->launches; launch++)
        device_launch(job, 1);
    DRIVER(cuStreamSynchronize, NULL);
}

static nt_view view_for(const scan_case *chosen)
{
    int64_t elements = (int64_t)(size->bytes / nt_format_bytes(chosen->format));
    if (!chosen->run)
        return flat_view(source, chosen->format, elements);
    int64_t stride = chosen->run + 8;
    return nt_view_of(source, chosen->format, 2, (int64_t[]){elements / stride, chosen->run},
                      (int64_t[]){stride, 1});
}

static void fill(nt_format format, content kind)
{
    static uint8_t piece[PIECE_BYTES];
    nt_view view = flat_view(0, format, PIECE_BYTES / nt_format_bytes(format));
    fill_view(piece, &view, kind);
    DRIVER(cuMemcpyHtoD, source, piece, PIECE_BYTES);
    for (size_t done = PIECE_BYTES; done < size->bytes; done *= 2)
        DRIVER(cuMemcpyDtoD, source + done, source, done);
}

static void measure(const char *label, bench_work baseline, bench_work subject)
{
    bench_result result = bench_compare(baseline, subject, size->rounds);
    if (size == &rehearsal)
        printf("  %s: rehearsed, not measured\n", label);
    else
        bench_print_bandwidth(label, &result, (double)size->bytes * size->launches);
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "--rehearse") == 0)
        size = &rehearsal;
    device_open(NULL);
    CUmodule module = device_load(PLAIN_READ_FATBIN);
    DRIVER(cuModuleGetFunction, &read_kernel, module, "plain_read");
    DRIVER(cuMemAlloc, &source, size->bytes);
    DRIVER(cuMemAlloc, &destination, size->bytes / 2);

    printf("Device scan of %zu KB on %s against a plain read: median speed (10th to 90th "
           "percentile)\n",
           size->bytes >> 10, device.name);
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        const scan_case *chosen = &cases[index];
        nt_check_job job = {.kind = chosen->job, .view = view_for(chosen), .shares = 1};
        fill(chosen->format, chosen->kind);
        measure(chosen->label, (bench_work){plain_read, NULL}, (bench_work){check, &job});
    }

    nt_check_job job = {.kind = NT_JOB_SCAN, .view = flat_view(source, NT_FP16, size->bytes / 2)};
    measure("fp16, against a device copy", (bench_work){copy, NULL}, (bench_work){check, &job});
    return EXIT_SUCCESS;
}
