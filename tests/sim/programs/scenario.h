// What the test programs share. Each holds scenarios, runs the one that is named, and prints
// "name value" lines for a test to judge.
#ifndef SIM_PROGRAMS_SCENARIO_H
#define SIM_PROGRAMS_SCENARIO_H

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include <cuda_runtime.h>

// For the steps that lead up to what a scenario is about.
#define MUST(call)                                                                                 \
    do {                                                                                           \
        if (int status = (call)) {                                                                 \
            fprintf(stderr, "%s:%d: %s gave %d\n", __FILE__, __LINE__, #call, status);             \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

static std::map<std::string, void (*)()> scenarios;

#define SCENARIO(name)                                                                             \
    static void name();                                                                            \
    static const bool name##_is_listed = scenarios[#name] = name;                                  \
    static void name()

inline void show(const char *name, long long value)
{
    printf("%s %lld\n", name, value);
    fflush(stdout);
}

template <typename T> T *on_device(const std::vector<T> &values)
{
    T *memory;
    MUST(cudaMalloc(&memory, values.size() * sizeof(T)));
    MUST(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    return memory;
}

template <typename T> std::vector<T> on_host(const T *memory, size_t count)
{
    std::vector<T> values(count);
    MUST(cudaDeviceSynchronize());
    MUST(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
}

inline cudaStream_t new_stream(unsigned flags = cudaStreamNonBlocking)
{
    cudaStream_t stream;
    MUST(cudaStreamCreateWithFlags(&stream, flags));
    return stream;
}

inline cudaEvent_t recorded_on(cudaStream_t stream)
{
    cudaEvent_t event;
    MUST(cudaEventCreate(&event));
    MUST(cudaEventRecord(event, stream));
    return event;
}

// Appends a digit, so that a number tells in which order kernels ran.
extern "C" __global__ void append(int *number, int digit)
{
    *number = *number * 10 + digit;
}

inline int *new_number()
{
    return on_device(std::vector<int>{0});
}

inline int value_of(const int *number)
{
    return on_host(number, 1)[0];
}

int main(int argc, char **argv)
{
    if (argc != 2 || !scenarios.count(argv[1])) {
        fprintf(stderr, "usage: %s SCENARIO, one of:\n", argv[0]);
        for (const auto &scenario : scenarios)
            fprintf(stderr, "  %s\n", scenario.first.c_str());
        return 2;
    }
    scenarios[argv[1]]();
}

#endif
