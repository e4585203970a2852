/* Usage: nantrace run -- shim-calls
 * The shim's time for a call, on a driver that does nothing, against one bare unw_backtrace of the
 * same stack. It is CPU time of the calling thread. */
#include <cublas_v2.h>
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tests/bench/compare.h"
#include "tracer/include/nantrace.h"

#define ROUNDS     101
#define CALLS      500 /* in a round, and in a step */
#define SIDE       256
#define MAX_FRAMES 64

typedef struct {
    void (*call)(void);
    int padding; /* frames that are added to the stack */
} calling;

static int (*unwind)(void **addresses, int size);
static int frames_unwound;
static float *input, *weights, *output;

/* As in a network, each call reads what the one before it wrote. */
static void swap_activations(void)
{
    float *written = output;
    output = input;
    input = written;
}

static void bare_backtrace(void)
{
    void *stack[MAX_FRAMES];
    frames_unwound = unwind(stack, MAX_FRAMES);
}

static void multiply(void)
{
    static char handle;
    const float one = 1, zero = 0;
    cublasSgemm((cublasHandle_t)&handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, weights,
                SIDE, input, SIDE, &zero, output, SIDE);
    swap_activations();
}

static void launch(void)
{
    static char kernel;
    int count = SIDE * SIDE;
    void *arguments[] = {&output, &input, &weights, &count};
    cuLaunchKernel((CUfunction)&kernel, SIDE, 1, 1, SIDE, 1, 1, 0, NULL, arguments, NULL);
    swap_activations();
}

__attribute__((noinline)) static void descend(void (*call)(void), int frames)
{
    if (frames > 0)
        descend(call, frames - 1);
    for (int i = 0; frames == 0 && i < CALLS; i++)
        call();
    __asm__ volatile(""); /* so that no call becomes a jump */
}

static void run_round(void *context)
{
    const calling *chosen = context;
    descend(chosen->call, chosen->padding);
}

/* Lets the recorder catch up, since a full queue would make the next round wait. */
static void end_step(void)
{
    static int64_t step;
    nantrace_step(step++);
    usleep(2000);
}

static void measure(const char *label, void (*call)(void), int padding)
{
    calling baseline = {bare_backtrace, padding}, subject = {call, padding};
    bench_result result = bench_compare((bench_work){run_round, &baseline},
                                        (bench_work){run_round, &subject}, ROUNDS);
    printf("  %-12s %2d frames deep  %.1fx (%.1f to %.1f)  %.0f ns against %.0f\n", label,
           frames_unwound, 1 / result.speed.median, 1 / result.speed.high, 1 / result.speed.low,
           result.subject_seconds.median / CALLS * 1e9,
           result.baseline_seconds.median / CALLS * 1e9);
}

static float *allocate(void)
{
    CUdeviceptr address;
    cuMemAlloc(&address, sizeof(float) * SIDE * SIDE);
    return (float *)(uintptr_t)address;
}

int main(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    unwind = library ? (__typeof__(unwind))dlsym(library, "unw_backtrace") : NULL;
    if (!unwind || !nantrace_find_api()) {
        fputs("shim-calls needs libunwind.so.8, and must be started by `nantrace run`\n", stderr);
        return EXIT_FAILURE;
    }
    input = allocate();
    weights = allocate();
    output = allocate();
    bench_timing = (bench_method){.clock = CLOCK_THREAD_CPUTIME_ID, .before_round = end_step};

    puts("The shim's time for a call, against unw_backtrace: median (10th to 90th percentile)");
    const int paddings[] = {1, 23};
    for (size_t i = 0; i < sizeof paddings / sizeof *paddings; i++) {
        measure("cublasSgemm", multiply, paddings[i]);
        measure("a launch", launch, paddings[i]);
    }
    return EXIT_SUCCESS;
}
