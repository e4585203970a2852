// A training loop in miniature, which its arguments put through one ordeal after another.
#include <cassert>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <cuda.h>
#include <cuda_runtime.h>
#include <pthread.h>
#include <unistd.h>

#include "tests/e2e/programs/must.h"
#include "tracer/include/nantrace.h"

#define DRIVER(name) ((decltype(name) *)driver_function(#name))

static void *driver_function(const char *name)
{
    void *function;
    MUST(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault));
    return function;
}

constexpr int N = 32;
constexpr float PRIVATE_VALUE = 0.7654321F; // neither the least nor the greatest of its tensor

static char **script;
static float *weights, *outputs;

__global__ void scale(const float *in, float *out, float factor)
{
    out[threadIdx.x] = in[threadIdx.x] * factor;
}

__global__ void look_up(const float *table, float *out, int row)
{
    assert(row < N);
    out[threadIdx.x] = table[row];
}

__global__ void idle(int *counter)
{
    (void)counter;
}

static long next_number()
{
    return atol(*script++);
}

static float *new_tensor()
{
    std::vector<float> values(N, 0.5F);
    values[1] = PRIVATE_VALUE;
    values[2] = 4;
    float *tensor;
    MUST(cudaMalloc(&tensor, N * sizeof(float)));
    MUST(cudaMemcpy(tensor, values.data(), N * sizeof(float), cudaMemcpyHostToDevice));
    return tensor;
}

static void print_sum(const float *tensor, cudaStream_t stream)
{
    float values[N], sum = 0;
    MUST(cudaMemcpyAsync(values, tensor, sizeof values, cudaMemcpyDeviceToHost, stream));
    MUST(cudaStreamSynchronize(stream));
    for (float value : values)
        sum += value;
    printf("sum %a\n", sum);
}

static cudaStream_t new_stream()
{
    cudaStream_t stream;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static void steps()
{
    static int64_t number;
    for (long left = next_number(); left > 0; left--) {
        nantrace_step(number++);
        scale<<<1, N>>>(weights, outputs, 2);
        scale<<<1, N>>>(outputs, outputs, 0.25F);
        print_sum(outputs, nullptr);
    }
}

static void overflow()
{
    scale<<<1, N>>>(weights, outputs, 1e38F);
    print_sum(outputs, nullptr);
}

// As PyTorch does, it goes on launching until a wait tells it of the error.
static void device_assert()
{
    look_up<<<1, N>>>(weights, outputs, N);
    scale<<<1, N>>>(outputs, outputs, 3);
    printf("status %d\n", cudaDeviceSynchronize());
    exit(3);
}

// Nothing waits, so the last checks are still on the GPU at whatever comes next.
static void burst()
{
    for (long left = next_number(); left > 0; left--)
        scale<<<1, N>>>(weights, outputs, 5);
}

static void segfault()
{
    *(volatile int *)nullptr = 0;
}

// As crash reporters do, it passes the signal on to whichever handler came before it.
static void install_handler()
{
    static sighandler_t earlier;
    earlier = signal(SIGSEGV, [](int number) {
        if (earlier != SIG_DFL)
            earlier(number);
        _exit(9);
    });
}

// Steps of 500 launches, each with a new tensor. The second number says how many of the 500 have
// something to scan, since the simulator takes long over a check.
static void launches()
{
    long count = next_number(), scanned = next_number();
    int *counter;
    MUST(cudaMalloc(&counter, sizeof *counter));
    for (long left = count; left > 0; left -= 500) {
        nantrace_step(left);
        float *scratch = new_tensor();
        for (int i = 0; i < 500; i++) {
            if (i < scanned)
                scale<<<1, N>>>(weights, scratch, 2);
            else
                idle<<<1, 1>>>(counter);
        }
        MUST(cudaFree(scratch));
    }
    MUST(cudaFree(counter));
}

static void work_on_a_stream()
{
    cudaStream_t stream = new_stream();
    for (int round = 0; round < 3; round++) {
        float *own = new_tensor();
        scale<<<1, N, 0, stream>>>(weights, own, 2);
        scale<<<1, N, 0, stream>>>(own, own, 0.5F);
        print_sum(own, stream);
        MUST(cudaFree(own));
    }
    MUST(cudaStreamDestroy(stream));
}

// The threads never end: libunwind tidies up after one when ThreadSanitizer has forgotten it.
static void threads()
{
    static pthread_barrier_t together;
    long count = next_number();
    pthread_barrier_init(&together, nullptr, count + 1);
    for (long i = 0; i < count; i++) {
        std::thread([] {
            pthread_barrier_wait(&together);
            work_on_a_stream();
            pthread_barrier_wait(&together);
            pause();
        }).detach();
    }
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
}

static void graph()
{
    cudaStream_t stream = new_stream();
    cudaGraph_t captured;
    cudaGraphExec_t executable;
    MUST(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    scale<<<1, N, 0, stream>>>(weights, outputs, 7);
    MUST(cudaStreamEndCapture(stream, &captured));
    MUST(cudaGraphInstantiate(&executable, captured, 0));
    for (cudaStream_t each : {stream, new_stream()}) {
        MUST(cudaGraphLaunch(executable, each));
        print_sum(outputs, each);
    }
    MUST(cudaGraphExecDestroy(executable));
    MUST(cudaGraphDestroy(captured));
}

// A new thread has no context, so the tracer must borrow one.
static void check_from_a_new_thread()
{
    std::thread([] { nantrace_check("outputs", outputs, NANTRACE_FP32, N, nullptr); }).join();
    print_sum(outputs, nullptr);
}

static void wait_for_line()
{
    puts("waiting");
    getchar();
}

// As a library that uses the driver does.
static void reset()
{
    CUcontext context;
    MUST(DRIVER(cuDevicePrimaryCtxRetain)(&context, 0));
    MUST(DRIVER(cuDevicePrimaryCtxRelease)(0));
    MUST(cudaDeviceReset());
}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> actions = {
        {"steps", steps},
        {"overflow", overflow},
        {"burst", burst},
        {"device-assert", device_assert},
        {"segfault", segfault},
        {"abort", abort},
        {"launches", launches},
        {"threads", threads},
        {"graph", graph},
        {"new-thread", check_from_a_new_thread},
        {"reset", reset},
        {"wait", wait_for_line},
        {"handler", install_handler},
    };
    setvbuf(stdout, nullptr, _IOLBF, 0);
    weights = new_tensor();
    outputs = new_tensor();
    MUST(cudaDeviceSynchronize());
    for (script = argv + 1; script < argv + argc;)
        actions.at (*script++)();
}
