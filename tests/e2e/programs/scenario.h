// What the traced programs share. `PROGRAM SCENARIO fault` plants the scenario's fault, and
// `PROGRAM SCENARIO healthy` runs its twin.
#ifndef E2E_SCENARIO_H
#define E2E_SCENARIO_H

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <vector>

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include "must.h"

static bool faulty;
static std::map<std::string, void (*)()> scenarios;

#define SCENARIO(name)                                                                             \
    static void name();                                                                            \
    static const bool name##_is_listed = scenarios[#name] = name;                                  \
    static void name()

// Tells the test which line the report must name.
#define GUILTY(...)                                                                                \
    do {                                                                                           \
        printf("guilty %s:%d\n", __FILE__, __LINE__);                                              \
        __VA_ARGS__;                                                                               \
    } while (0)

template <typename T> T *allocate(size_t count)
{
    T *memory;
    MUST(cudaMalloc(&memory, count * sizeof(T)));
    return memory;
}

// Memory that nothing has written since it was allocated, and in which its last user left NaN.
template <typename T> T *allocate_dirty(size_t count)
{
    allocate<char>(1); // keeps a real driver from giving the page back
    T *memory = allocate<T>(count);
    MUST(cudaMemset(memory, 0xFF, count * sizeof(T)));
    MUST(cudaFree(memory));
    return allocate<T>(count);
}

template <typename T> T *upload(T *memory, const std::vector<T> &values)
{
    MUST(cudaMemcpy(memory, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice));
    MUST(cudaDeviceSynchronize());
    return memory;
}

template <typename T> T *on_device(const std::vector<T> &values)
{
    return upload(allocate<T>(values.size()), values);
}

// Prints a hash, by which the test compares a traced run's results with an untraced run's.
inline void show_bits(const void *data, size_t size)
{
    unsigned long long hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 1099511628211ULL + ((const unsigned char *)data)[i];
    printf("bits %016llx\n", hash);
}

template <typename T> void read_back(const T *memory, size_t count)
{
    std::vector<T> values(count);
    MUST(cudaMemcpy(values.data(), memory, count * sizeof(T), cudaMemcpyDeviceToHost));
    show_bits(values.data(), count * sizeof(T));
}

inline cudaStream_t new_stream()
{
    cudaStream_t stream;
    MUST(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

// The usual fault: a block of N threads squares N halves, of which the one at SPIKE is too large.
constexpr int N = 128, SPIKE = 37;

template <typename T = half> std::vector<T> spiked(double spike = 300)
{
    std::vector<T> values(N, T(1.5));
    values[SPIKE] = T(faulty ? spike : 3.0);
    return values;
}

template <typename T> __global__ void square(const T *in, T *out)
{
    double value = in[threadIdx.x];
    out[threadIdx.x] = T(value * value);
}

template <typename T> __global__ void scale(const T *in, T *out, float factor)
{
    out[threadIdx.x] = T(float(in[threadIdx.x]) * factor);
}

template <typename T> __global__ void fill(T *out, float value)
{
    out[threadIdx.x] = T(value);
}

int main(int argc, char **argv)
{
    if (argc != 3 || !scenarios.count(argv[1])) {
        fprintf(stderr, "usage: %s SCENARIO fault|healthy, with one of:\n", argv[0]);
        for (const auto &scenario : scenarios)
            fprintf(stderr, "  %s\n", scenario.first.c_str());
        return 2;
    }
    faulty = std::string(argv[2]) == "fault";
    scenarios[argv[1]]();
}

#endif
