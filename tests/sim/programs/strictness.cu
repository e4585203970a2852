// Programs with the bugs that the simulator must expose, and their mended forms.
#include <atomic>
#include <thread>

#include <sys/wait.h>
#include <unistd.h>

#include "tests/sim/programs/scenario.h"

extern "C" __global__ void read_byte(const char *from, int *to)
{
    *to = *from;
}

static void read_from_another_device(bool as_a_peer)
{
    char *far;
    MUST(cudaSetDevice(1));
    MUST(cudaMalloc(&far, 1));
    MUST(cudaSetDevice(0));
    if (as_a_peer)
        MUST(cudaDeviceEnablePeerAccess(1, 0));
    read_byte<<<1, 1>>>(far, new_number());
    show("status", cudaDeviceSynchronize());
}

SCENARIO(another_device)
{
    read_from_another_device(false);
}

SCENARIO(a_peer)
{
    read_from_another_device(true);
}

static void show_order(cudaStream_t first, cudaStream_t second, bool with_event = false)
{
    int *number = new_number();
    append<<<1, 1, 0, first>>>(number, 1);
    if (with_event)
        MUST(cudaStreamWaitEvent(second, recorded_on(first)));
    append<<<1, 1, 0, second>>>(number, 2);
    show("order", value_of(number));
}

SCENARIO(two_streams)
{
    show_order(new_stream(), new_stream());
}

SCENARIO(two_streams_and_an_event)
{
    show_order(new_stream(), new_stream(), true);
}

SCENARIO(legacy_then_non_blocking)
{
    show_order(cudaStreamLegacy, new_stream());
}

SCENARIO(legacy_then_blocking)
{
    show_order(cudaStreamLegacy, new_stream(cudaStreamDefault));
}

SCENARIO(per_thread_then_legacy)
{
    show_order(cudaStreamPerThread, cudaStreamLegacy);
}

// Stream 0 is the legacy or the per-thread stream, depending on how this file was compiled.
SCENARIO(zero_then_blocking)
{
    show_order(0, new_stream(cudaStreamDefault));
}

static volatile int *launch_into_mapped_memory()
{
    int *number;
    MUST(cudaHostAlloc(&number, sizeof *number, cudaHostAllocMapped));
    *number = 0;
    append<<<1, 1>>>(number, 7);
    return number;
}

SCENARIO(read_before_the_wait)
{
    volatile int *number = launch_into_mapped_memory();
    show("early", *number);
    show("query", cudaStreamQuery(0));
    MUST(cudaStreamSynchronize(0));
    show("late", *number);
}

SCENARIO(poll_with_no_call)
{
    volatile int *number = launch_into_mapped_memory();
    while (!*number)
        usleep(1000);
    show("polled", *number);
}

SCENARIO(free_waits)
{
    int *other = new_number();
    volatile int *number = launch_into_mapped_memory();
    MUST(cudaFree(other));
    show("after_free", *number);
}

SCENARIO(async_copy_sources)
{
    int pageable = 1, *pinned, *from_pageable = new_number(), *from_pinned = new_number();
    MUST(cudaMallocHost(&pinned, sizeof *pinned));
    *pinned = 1;
    MUST(cudaMemcpyAsync(from_pageable, &pageable, sizeof(int), cudaMemcpyHostToDevice));
    MUST(cudaMemcpyAsync(from_pinned, pinned, sizeof(int), cudaMemcpyHostToDevice));
    pageable = *pinned = 2;
    show("pageable", value_of(from_pageable));
    show("pinned", value_of(from_pinned));
}

SCENARIO(host_reads_device_memory)
{
    show("read", *(volatile int *)new_number());
}

SCENARIO(reused_memory)
{
    int *first = new_number(), *second;
    MUST(cudaFree(first));
    MUST(cudaMalloc(&second, sizeof *second));
    show("same_address", first == second);
    show("bits", (unsigned)value_of(second));
}

static void show_fault(const char *address)
{
    static int *sink = new_number();
    read_byte<<<1, 1>>>(address, sink);
    show("launch", cudaGetLastError());
    show("wait", cudaDeviceSynchronize());
    void *more;
    show("later", cudaMalloc(&more, 1));
}

SCENARIO(last_byte)
{
    show_fault(on_device(std::vector<char>(512)) + 511);
}

SCENARIO(one_byte_past_the_end)
{
    show_fault(on_device(std::vector<char>(512)) + 512);
}

SCENARIO(use_after_free)
{
    char *freed = on_device(std::vector<char>(1));
    on_device(std::vector<char>(1));
    MUST(cudaFree(freed));
    append<<<1, 1>>>((int *)freed, 1);
    show("launch", cudaGetLastError());
    show("wait", cudaDeviceSynchronize());
    show("later", cudaMemset(freed, 0, 1));
    MUST(cudaDeviceReset());
    show("after_reset", value_of(new_number()));
}

SCENARIO(kernel_reads_pageable_memory)
{
    show_fault("pageable");
}

SCENARIO(copy_past_the_end)
{
    char bytes[5];
    show("copy", cudaMemcpy(bytes, new_number(), sizeof bytes, cudaMemcpyDeviceToHost));
}

SCENARIO(stream_ordered_free)
{
    int *first, *second;
    cudaStream_t stream = new_stream();
    MUST(cudaMallocAsync(&first, sizeof(int), stream));
    append<<<1, 1, 0, stream>>>(first, 1);
    MUST(cudaFreeAsync(first, stream));
    MUST(cudaMallocAsync(&second, sizeof(int), stream));
    append<<<1, 1, 0, stream>>>(second, 1);
    MUST(cudaFreeAsync(second, stream));
    show("same_address", first == second);
    show("before_free", cudaStreamSynchronize(stream));
    MUST(cudaMallocAsync(&first, sizeof(int), stream));
    MUST(cudaFreeAsync(first, stream));
    append<<<1, 1, 0, stream>>>(first, 1);
    show("after_free", cudaStreamSynchronize(stream));
}

SCENARIO(call_from_a_host_function)
{
    MUST(cudaLaunchHostFunc(
        0, [](void *) { show("call", cudaDeviceSynchronize()); }, nullptr));
    MUST(cudaDeviceSynchronize());
}

static void allocate_in_child(const char *name)
{
    if (fork() == 0) {
        void *memory;
        show(name, cudaMalloc(&memory, 1));
        exit(0);
    }
    wait(nullptr);
}

SCENARIO(forks)
{
    allocate_in_child("forked_before");
    new_number();
    allocate_in_child("forked_after");
}

SCENARIO(exit_handlers)
{
    atexit([] { show("registered_before", cudaDeviceSynchronize()); });
    new_number();
    atexit([] { show("registered_after", cudaDeviceSynchronize()); });
}

// Each thread has a number of its own, and waits for it in a way that the others must not disturb.
SCENARIO(many_threads)
{
    std::atomic<int> right{0};
    auto work = [&] {
        cudaStream_t stream = new_stream();
        for (int round = 0; round < 100; round++) {
            int *number = new_number(), value;
            append<<<1, 1, 0, stream>>>(number, 1);
            MUST(cudaLaunchHostFunc(
                stream, [](void *) { usleep(50); }, nullptr));
            append<<<1, 1, 0, stream>>>(number, 2);
            MUST(cudaMemcpyAsync(&value, number, sizeof value, cudaMemcpyDeviceToHost, stream));
            MUST(cudaFree(number));
            right += value == 12;
        }
    };
    std::thread threads[] = {std::thread(work), std::thread(work), std::thread(work)};
    for (std::thread &thread : threads)
        thread.join();
    show("right", right);
}

SCENARIO(three_allocations)
{
    void *memory;
    for (const char *name : {"first", "second", "third"})
        show(name, cudaMalloc(&memory, 1));
}

SCENARIO(counted_work)
{
    int *number = new_number();
    cudaStream_t stream = new_stream();
    append<<<1, 1>>>(number, 1);
    append<<<1, 1>>>(number, 2);
    MUST(cudaStreamWaitEvent(stream, recorded_on(0)));
    MUST(cudaMemsetAsync(number, 0, sizeof *number, stream));
    cudaStreamQuery(stream);
    MUST(cudaStreamSynchronize(stream));
    MUST(cudaFree(number));
}

// Makes a call during a capture, and shows its status and that of ending the capture.
template <typename Call>
static void during_capture(Call call, cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal,
                           unsigned stream_flags = cudaStreamDefault)
{
    int *number = new_number();
    cudaStream_t stream = new_stream(stream_flags);
    MUST(cudaStreamBeginCapture(stream, mode));
    append<<<1, 1, 0, stream>>>(number, 1);
    show("call", call(stream, number));
    cudaGraph_t graph;
    show("end", cudaStreamEndCapture(stream, &graph));
}

static cudaError_t allocate(cudaStream_t, int *number)
{
    return cudaMalloc(&number, 1);
}

static cudaError_t allocate_on_another_thread(cudaStream_t stream, int *number)
{
    cudaError_t status;
    std::thread([&] { status = allocate(stream, number); }).join();
    return status;
}

static cudaError_t use_legacy_stream(cudaStream_t, int *number)
{
    return cudaMemsetAsync(number, 0, 1, cudaStreamLegacy);
}

SCENARIO(capture_stream_wait)
{
    during_capture([](auto stream, auto) { return cudaStreamSynchronize(stream); });
}

SCENARIO(capture_stream_query)
{
    during_capture([](auto stream, auto) { return cudaStreamQuery(stream); });
}

SCENARIO(capture_device_wait)
{
    during_capture([](auto, auto) { return cudaDeviceSynchronize(); },
                   cudaStreamCaptureModeRelaxed);
}

SCENARIO(capture_own_event_query)
{
    during_capture([](auto stream, auto) { return cudaEventQuery(recorded_on(stream)); });
}

SCENARIO(capture_other_event_query)
{
    cudaEvent_t event = recorded_on(new_stream());
    during_capture([=](auto, auto) { return cudaEventQuery(event); });
}

SCENARIO(capture_outside_dependency)
{
    cudaEvent_t event = recorded_on(new_stream());
    during_capture([=](auto stream, auto) { return cudaStreamWaitEvent(stream, event); });
}

SCENARIO(capture_legacy_stream)
{
    during_capture(use_legacy_stream);
}

SCENARIO(capture_non_blocking_and_legacy_stream)
{
    during_capture(use_legacy_stream, cudaStreamCaptureModeGlobal, cudaStreamNonBlocking);
}

SCENARIO(capture_asks_about_legacy_stream)
{
    cudaStreamCaptureStatus status;
    during_capture([&](auto, auto) { return cudaStreamIsCapturing(cudaStreamLegacy, &status); });
}

SCENARIO(capture_allocation)
{
    during_capture(allocate);
}

SCENARIO(capture_relaxed_allocation)
{
    cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    MUST(cudaThreadExchangeStreamCaptureMode(&mode));
    during_capture(allocate);
}

SCENARIO(capture_global_and_another_thread)
{
    during_capture(allocate_on_another_thread);
}

SCENARIO(capture_local_and_another_thread)
{
    during_capture(allocate_on_another_thread, cudaStreamCaptureModeThreadLocal);
}

SCENARIO(capture_unjoined)
{
    during_capture([](auto stream, auto number) {
        cudaStream_t side = new_stream();
        MUST(cudaStreamWaitEvent(side, recorded_on(stream)));
        return cudaMemsetAsync(number, 0, 1, side);
    });
}

// 1, then 2 and 3 side by side, then 4; replayed twice.
SCENARIO(graph_with_two_branches)
{
    int *number = new_number();
    cudaStream_t origin = new_stream(), side = new_stream();
    MUST(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, origin>>>(number, 1);
    MUST(cudaStreamWaitEvent(side, recorded_on(origin)));
    append<<<1, 1, 0, origin>>>(number, 2);
    append<<<1, 1, 0, side>>>(number, 3);
    MUST(cudaStreamWaitEvent(origin, recorded_on(side)));
    append<<<1, 1, 0, origin>>>(number, 4);
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    MUST(cudaStreamEndCapture(origin, &graph));
    MUST(cudaGraphInstantiate(&executable, graph));
    MUST(cudaGraphDestroy(graph));
    show("before_replay", value_of(number));
    MUST(cudaGraphLaunch(executable, origin));
    MUST(cudaGraphLaunch(executable, side));
    show("order", value_of(number));
}
