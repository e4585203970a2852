// Work that is captured into graphs, and graphs that are edited or built by hand.
#include <thread>

#include <cublas_v2.h>

#include "tests/e2e/programs/scenario.h"
#include "tracer/include/nantrace.h"

constexpr int REPLAYS = 20;

// Under --default-stream per-thread, the thread's own stream can capture.
static cudaStream_t capturable_stream()
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    return nullptr;
#else
    return new_stream();
#endif
}

template <typename Work>
static cudaGraph_t capture(cudaStream_t stream, Work work,
                           cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
{
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(stream, mode));
    work();
    MUST(cudaStreamEndCapture(stream, &graph));
    return graph;
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    MUST(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

static void finish(const half *result)
{
    MUST(cudaDeviceSynchronize());
    read_back(result, N);
}

// Each replay doubles the state, whose largest element passes 65,504 in the 16th.
struct Doubling {
    cudaStream_t stream = capturable_stream();
    half *state = on_device(first_state()), *out = allocate<half>(N);
    float *sums = on_device(spiked<float>(3));
    cudaGraphExec_t executable;

    explicit Doubling(cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal)
    {
        cublasHandle_t handle;
        MUST(cublasCreate(&handle));
        MUST(cublasSetStream(handle, stream ? stream : cudaStreamPerThread));
        float minus_one = -1;
        auto work = [&] {
            MUST(cudaMemsetAsync(sums, 0, sizeof(float), stream));
            MUST(cublasSscal(handle, N, &minus_one, sums, 1));
            GUILTY(scale<<<1, N, 0, stream>>>(state, state, faulty ? 2.0F : 1.0F));
            MUST(cudaMemcpyAsync(out, state, N * sizeof(half), cudaMemcpyDefault, stream));
        };
        cudaGraph_t graph = capture(stream, work, mode);
        executable = instantiate(graph);
        MUST(cudaGraphDestroy(graph));
    }

    static std::vector<half> first_state()
    {
        std::vector<half> values(N, half(0.01));
        values[SPIKE] = 1.5;
        return values;
    }

    void replay_all(bool read_each)
    {
        for (int replay = 0; replay < REPLAYS; replay++) {
            MUST(cudaGraphLaunch(executable, stream));
            if (read_each)
                finish(out);
        }
        MUST(cudaGraphExecDestroy(executable));
        finish(out);
    }
};

SCENARIO(read_every_replay)
{
    Doubling().replay_all(true);
}

SCENARIO(read_at_the_end)
{
    Doubling().replay_all(false);
}

SCENARIO(thread_local_mode)
{
    Doubling(cudaStreamCaptureModeThreadLocal).replay_all(true);
}

SCENARIO(relaxed_mode)
{
    Doubling(cudaStreamCaptureModeRelaxed).replay_all(true);
}

SCENARIO(marked_steps_on_two_streams)
{
    Doubling doubling;
    cudaStream_t streams[] = {new_stream(), new_stream()};
    for (int replay = 0; replay < REPLAYS; replay++) {
        nantrace_step(replay);
        MUST(cudaGraphLaunch(doubling.executable, streams[replay % 2]));
    }
    finish(doubling.out);
}

// What the rest share: a healthy and a spiked input, and an output.
struct Squares {
    cudaStream_t stream = new_stream();
    half *plain = on_device(std::vector<half>(N, 1.5)), *in = on_device(spiked());
    half *out = on_device(std::vector<half>(N, 0.0));

    cudaGraph_t capture_plain()
    {
        return capture(stream, [&] { square<<<1, N, 0, stream>>>(plain, out); });
    }

    void *arguments[2] = {&in, &out};
    cudaKernelNodeParams of_spiked = {(void *)square<half>, 1, N, 0, arguments, nullptr};

    // The result is used once more, by a kernel that must not be blamed.
    void run(cudaGraphExec_t executable, bool is_guilty = true)
    {
        if (is_guilty)
            GUILTY(MUST(cudaGraphLaunch(executable, stream)));
        else
            MUST(cudaGraphLaunch(executable, stream));
        half *halved = allocate<half>(N);
        scale<<<1, N, 0, stream>>>(out, halved, 0.5F);
        finish(halved);
    }
};

static void make_wait(cudaStream_t waiter, cudaStream_t awaited)
{
    cudaEvent_t event;
    MUST(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    MUST(cudaEventRecord(event, awaited));
    MUST(cudaStreamWaitEvent(waiter, event));
}

SCENARIO(two_branches)
{
    Squares s;
    cudaStream_t side = new_stream();
    half *other = allocate<half>(N);
    cudaGraph_t graph = capture(s.stream, [&] {
        make_wait(side, s.stream);
        square<<<1, N, 0, s.stream>>>(s.plain, other);
        GUILTY(square<<<1, N, 0, side>>>(s.in, s.out));
        make_wait(s.stream, side);
    });
    s.run(instantiate(graph), false);
}

// Another thread gives the tracer a new stream to prepare while the capture is open.
SCENARIO(beside_a_capture)
{
    Squares s;
    cudaStream_t other = new_stream();
    half *result = allocate<half>(N);
    cudaGraph_t graph = capture(s.stream, [&] {
        std::thread([&] { GUILTY(square<<<1, N, 0, other>>>(s.in, result)); }).join();
        square<<<1, N, 0, s.stream>>>(s.plain, s.out);
    });
    s.run(instantiate(graph), false);
    finish(result);
}

SCENARIO(memory_of_the_graph)
{
    Squares s;
    cudaGraphExec_t executable = instantiate(capture(s.stream, [&] {
        half *temporary;
        MUST(cudaMallocAsync(&temporary, N * sizeof(half), s.stream));
        GUILTY(square<<<1, N, 0, s.stream>>>(s.in, temporary));
        scale<<<1, N, 0, s.stream>>>(temporary, s.out, 0.5F);
        MUST(cudaFreeAsync(temporary, s.stream));
    }));
    MUST(cudaGraphLaunch(executable, s.stream));
    s.run(executable, false);
}

// Only in the second capture is the copy's format known, and its source scanned already.
SCENARIO(updated_from_another_capture)
{
    Squares s;
    half *unknown = on_device(std::vector<half>(N, 1.0)), *middle = allocate<half>(N);
    auto copy_from = [&](const half *source) {
        MUST(cudaMemcpyAsync(s.out, source, N * sizeof(half), cudaMemcpyDefault, s.stream));
    };
    cudaGraphExec_t executable = instantiate(capture(s.stream, [&] {
        square<<<1, N, 0, s.stream>>>(s.plain, middle);
        copy_from(unknown);
    }));
    s.run(executable, false);

    cudaGraph_t second = capture(s.stream, [&] {
        GUILTY(square<<<1, N, 0, s.stream>>>(s.in, middle));
        copy_from(middle);
    });
    cudaGraphExecUpdateResultInfo outcome;
    MUST(cudaGraphExecUpdate(executable, second, &outcome));
    MUST(cudaFree(s.plain));
    s.run(executable, false);
}

static cudaGraphNode_t only_node(cudaGraph_t graph)
{
    cudaGraphNode_t nodes[4];
    size_t count = 0;
    MUST(cudaGraphGetNodes(graph, nullptr, &count));
    printf("nodes %zu\n", count);
    count = 4;
    MUST(cudaGraphGetNodes(graph, nodes, &count));
    printf("nodes %zu\n", count);
    return nodes[0];
}

// In these, a check that still ran would read freed memory.
SCENARIO(executable_edited)
{
    Squares s;
    cudaGraph_t graph = s.capture_plain();
    cudaGraphExec_t executable = instantiate(graph);
    s.run(executable, false);
    MUST(cudaGraphExecKernelNodeSetParams(executable, only_node(graph), &s.of_spiked));
    MUST(cudaFree(s.plain));
    s.run(executable);
}

SCENARIO(cloned_and_edited)
{
    Squares s;
    cudaGraph_t graph = s.capture_plain(), clone;
    s.run(instantiate(graph), false);
    MUST(cudaGraphKernelNodeSetParams(only_node(graph), &s.of_spiked));
    MUST(cudaGraphClone(&clone, graph));
    MUST(cudaFree(s.plain));
    s.run(instantiate(clone));
}

static cudaGraphNode_t last_node(cudaStream_t stream, cudaGraph_t *graph = nullptr)
{
    cudaStreamCaptureStatus state;
    const cudaGraphNode_t *nodes;
    size_t count;
#if CUDART_VERSION >= 13000
    MUST(cudaStreamGetCaptureInfo(stream, &state, nullptr, graph, &nodes, nullptr, &count));
#else
    MUST(cudaStreamGetCaptureInfo(stream, &state, nullptr, graph, &nodes, &count));
#endif
    return nodes[0];
}

SCENARIO(last_node_edited)
{
    Squares s;
    cudaGraphNode_t node;
    cudaGraph_t graph = capture(s.stream, [&] {
        square<<<1, N, 0, s.stream>>>(s.plain, s.out);
        node = last_node(s.stream);
    });
    printf("same %d\n", node == only_node(graph));
    MUST(cudaGraphKernelNodeSetParams(node, &s.of_spiked));
    s.run(instantiate(graph));
}

SCENARIO(node_added_during_capture)
{
    Squares s;
    s.run(instantiate(capture(s.stream, [&] {
        square<<<1, N, 0, s.stream>>>(s.plain, s.out);
        cudaGraph_t graph;
        cudaGraphNode_t before = last_node(s.stream, &graph), added;
        MUST(cudaGraphAddKernelNode(&added, graph, &before, 1, &s.of_spiked));
#if CUDART_VERSION >= 13000
        MUST(cudaStreamUpdateCaptureDependencies(s.stream, &added, nullptr, 1));
#else
        MUST(cudaStreamUpdateCaptureDependencies(s.stream, &added, 1));
#endif
    })));
}

SCENARIO(node_added_after_capture)
{
    Squares s;
    cudaGraph_t graph = s.capture_plain();
    cudaGraphNode_t before = only_node(graph), added;
    MUST(cudaGraphAddKernelNode(&added, graph, &before, 1, &s.of_spiked));
    s.run(instantiate(graph));
}

SCENARIO(built_by_hand)
{
    Squares s;
    cudaGraph_t graph;
    cudaGraphNode_t node;
    MUST(cudaGraphCreate(&graph, 0));
    MUST(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &s.of_spiked));
    s.run(instantiate(graph));
}

__global__ void square_first(const half *in, const half *, half *out)
{
    out[threadIdx.x] = float(in[threadIdx.x]) * float(in[threadIdx.x]);
}

SCENARIO(unused_argument_freed)
{
    Squares s;
    cudaGraph_t graph =
        capture(s.stream, [&] { square_first<<<1, N, 0, s.stream>>>(s.in, s.plain, s.out); });
    MUST(cudaFree(s.plain));
    s.run(instantiate(graph));
}

// The memory of the first captures' checks is used again by the later ones.
SCENARIO(captured_again_and_again)
{
    Squares s;
    for (int round = 0; round < REPLAYS; round++) {
        cudaGraph_t graph = s.capture_plain();
        cudaGraphExec_t executable = instantiate(graph);
        MUST(cudaGraphLaunch(executable, s.stream));
        MUST(cudaGraphExecDestroy(executable));
        MUST(cudaGraphDestroy(graph));
    }
    auto work = [&] { GUILTY(square<<<1, N, 0, s.stream>>>(s.in, s.out)); };
    s.run(instantiate(capture(s.stream, work)), false);
}

SCENARIO(after_a_spoilt_capture)
{
    Squares s;
    cudaGraph_t graph;
    MUST(cudaStreamBeginCapture(s.stream, cudaStreamCaptureModeGlobal));
    square<<<1, N, 0, s.stream>>>(s.plain, s.out);
    printf("status %d\n", cudaStreamSynchronize(s.stream));
    square<<<1, N, 0, s.stream>>>(s.plain, s.out);
    printf("status %d\n", cudaStreamEndCapture(s.stream, &graph));
    auto work = [&] { GUILTY(square<<<1, N, 0, s.stream>>>(s.in, s.out)); };
    s.run(instantiate(capture(s.stream, work)), false);
}

// More results than a block of them holds, and in all more than the ring does.
SCENARIO(long_graph_many_times)
{
    constexpr int kernels = 150, replays = 160;
    Squares s;
    cudaGraphExec_t executable = instantiate(capture(s.stream, [&] {
        for (int i = 1; i < kernels; i++)
            scale<<<1, N, 0, s.stream>>>(s.plain, s.out, 1.0F);
        GUILTY(square<<<1, N, 0, s.stream>>>(s.plain, s.out));
    }));
    for (int replay = 0; replay < replays; replay++) {
        nantrace_step(replay);
        if (replay == replays - 1)
            upload(s.plain, spiked());
        MUST(cudaGraphLaunch(executable, s.stream));
        finish(s.out);
    }
}
