// Threads and streams.
#include <thread>

#include "tests/e2e/programs/matrix.h"

constexpr int WORKERS = 4, ROUNDS = 8;

// Each thread has its own stream, handle and tensors. The last one overflows.
SCENARIO(threads)
{
    std::vector<float *> tensors;
    std::vector<cublasHandle_t> handles;
    for (int i = 0; i < WORKERS; i++) {
        tensors.push_back(on_device(spiked<float>(i == WORKERS - 1 ? 1e38 : 3)));
        handles.push_back(new_handle());
    }
    auto work = [&](int worker) {
        cudaStream_t stream = new_stream();
        float *values = tensors[worker], eight = 8;
        MUST(cublasSetStream(handles[worker], stream));
        for (int round = 0; round < ROUNDS; round++) {
            GUILTY(MUST(cublasSscal(handles[worker], N, &eight, values, 1)));
            scale<<<1, N, 0, stream>>>(values, values, 0.125F);
        }
        MUST(cudaStreamSynchronize(stream));
    };
    std::vector<std::thread> workers;
    for (int i = 0; i < WORKERS; i++)
        workers.emplace_back(work, i);
    for (std::thread &worker : workers)
        worker.join();
    for (float *values : tensors)
        read_back(values, N);
}

// A thread has no context until its first call gives it one.
SCENARIO(cublas_first_on_a_thread)
{
    cublasHandle_t handle = new_handle();
    float *values = on_device(spiked<float>(1e38)), eight = 8;
    std::thread([&] { GUILTY(MUST(cublasSscal(handle, N, &eight, values, 1))); }).join();
    read_back(values, N);
}

// One stream writes a tensor, and another squares it. `order` comes in between.
template <typename Order> static void hand_over(Order order)
{
    cudaStream_t producer = new_stream(), consumer = new_stream();
    half *in = on_device(spiked()), *middle = on_device(spiked()), *out = allocate<half>(N);
    scale<<<1, N, 0, producer>>>(in, middle, 1.0F);
    order(producer, consumer);
    GUILTY(square<<<1, N, 0, consumer>>>(middle, out));
    MUST(cudaDeviceSynchronize());
    read_back(out, N);
}

static cudaEvent_t recorded_on(cudaStream_t stream)
{
    cudaEvent_t event;
    MUST(cudaEventCreate(&event));
    MUST(cudaEventRecord(event, stream));
    return event;
}

SCENARIO(ordered_by_an_event)
{
    hand_over([](cudaStream_t producer, cudaStream_t consumer) {
        MUST(cudaStreamWaitEvent(consumer, recorded_on(producer)));
    });
}

SCENARIO(ordered_through_a_third_stream)
{
    hand_over([](cudaStream_t producer, cudaStream_t consumer) {
        cudaStream_t between = new_stream();
        MUST(cudaStreamWaitEvent(between, recorded_on(producer)));
        MUST(cudaStreamWaitEvent(consumer, recorded_on(between)));
    });
}

SCENARIO(ordered_by_the_host)
{
    hand_over([](cudaStream_t producer, cudaStream_t) {
        MUST(cudaEventSynchronize(recorded_on(producer)));
    });
}

// The race is real, though either order gives the same result.
SCENARIO(unordered)
{
    hand_over([](cudaStream_t, cudaStream_t) {});
}

// More streams than the tracer keeps scratch memory for, all with work to do.
SCENARIO(many_streams)
{
    constexpr int count = 80;
    half *in = on_device(spiked()), *outs = allocate<half>(count * N);
    for (int i = count; i-- > 0;)
        square<<<1, N, 0, new_stream()>>>(in, outs + i * N);
    MUST(cudaDeviceSynchronize());
}
