// Kernels, whose tensors the tracer must infer from their arguments.
#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include "tests/e2e/programs/scenario.h"

template <typename T> static void overflow_in(double spike)
{
    T *in = on_device(spiked<T>(spike)), *out = allocate_dirty<T>(N);
    GUILTY(square<<<1, N>>>(in, out));
    read_back(out, N);
}

SCENARIO(bf16)
{
    overflow_in<nv_bfloat16>(1e20);
}

SCENARIO(fp32)
{
    overflow_in<float>(1e20);
}

SCENARIO(fp64)
{
    overflow_in<double>(1e160);
}

template <typename T> __global__ void narrow(const float *in, T *out, __nv_fp8_interpretation_t as)
{
    out[threadIdx.x].__x = __nv_cvt_float_to_fp8(in[threadIdx.x], __NV_NOSAT, as);
}

template <typename T> static void overflow_in_cast(__nv_fp8_interpretation_t as)
{
    float *in = on_device(spiked<float>(1e5));
    T *out = on_device(std::vector<T>(N, T(1.0F)));
    GUILTY(narrow<<<1, N>>>(in, out, as));
    read_back(out, N);
}

SCENARIO(fp8_e4m3)
{
    overflow_in_cast<__nv_fp8_e4m3>(__NV_E4M3);
}

SCENARIO(fp8_e5m2)
{
    overflow_in_cast<__nv_fp8_e5m2>(__NV_E5M2);
}

SCENARIO(in_place)
{
    half *values = on_device(spiked());
    GUILTY(square<<<1, N>>>(values, values));
    scale<<<1, N>>>(values, values, 0.5F);
    read_back(values, N);
}

__global__ void divide(const float *top, const float *bottom, float *out)
{
    out[threadIdx.x] = top[threadIdx.x] / bottom[threadIdx.x];
}

SCENARIO(zero_divisor)
{
    float *top = on_device(spiked<float>(2)), *bottom = on_device(spiked<float>(0));
    float *out = allocate<float>(N);
    GUILTY(divide<<<1, N>>>(top, bottom, out));
    read_back(out, N);
}

struct Tensors {
    int count;
    const half *in;
    float factor;
    half *out;
};

// Its code shows no format, since the values pass through operations on bits.
__device__ half disguised(half value)
{
    return __ushort_as_half(__half_as_ushort(value) ^ blockIdx.x);
}

__global__ void scale_tensors(Tensors tensors)
{
    if (threadIdx.x < tensors.count)
        tensors.out[threadIdx.x] =
            disguised(float(disguised(tensors.in[threadIdx.x])) * tensors.factor);
}

// A struct gives no formats, so they are those of the memory's earlier uses.
SCENARIO(pointers_in_a_struct)
{
    half *in = on_device(spiked(30000)), *out = allocate<half>(N);
    scale<<<1, N>>>(in, out, 1.0F);
    GUILTY(scale_tensors<<<1, N>>>({N, in, 4, out}));
    scale<<<1, N>>>(out, in, 0.5F);
    read_back(in, N);
}

extern "C" __global__ void untyped_square(const half *in, half *out)
{
    out[threadIdx.x] = disguised(disguised(in[threadIdx.x]) * disguised(in[threadIdx.x]));
}

SCENARIO(untyped_kernel)
{
    half *in = on_device(spiked()), *middle = allocate<half>(N), *out = allocate<half>(N);
    GUILTY(untyped_square<<<1, N>>>(in, middle));
    scale<<<1, N>>>(middle, out, 0.5F);
    read_back(out, N);
}

// Tensors of several formats lie in one allocation, with NaN between and after them.
SCENARIO(carved_tensors)
{
    char *arena = allocate_dirty<char>(64 * N);
    half *in = upload((half *)arena, spiked());
    float *wide = (float *)(arena + 4 * N);
    half *squares = (half *)(arena + 16 * N), *out = squares + N;
    fill<<<1, N>>>(wide, -1e30F); // read as halves, these would be large too
    GUILTY(square<<<1, N>>>(in, squares));
    scale<<<1, N>>>(wide, wide, 2.0F);
    scale<<<1, N>>>(squares, out, 0.5F);
    read_back(out, N);
}

// An older and longer tensor overflowed, harmlessly, where a shorter one now lies.
SCENARIO(stale_tail)
{
    half *block = allocate<half>(2 * N), *out = allocate_dirty<half>(2 * N);
    half *discarded = on_device(std::vector<half>(2 * N, 1000.0));
    square<<<1, 2 * N>>>(discarded, block);
    scale<<<1, N>>>(on_device(spiked()), block, 1.0F);
    GUILTY(square<<<1, N>>>(block, out));
    read_back(out, N);
}

// The program reads a whole buffer back, and uses only the part that it wrote.
SCENARIO(partly_written_output)
{
    half *in = on_device(spiked()), *out = allocate_dirty<half>(4 * N);
    GUILTY(square<<<1, N>>>(in, out));
    read_back(out, 4 * N);
}

__global__ void gather(const half *in, const int *places, unsigned *marks, half *out)
{
    marks[threadIdx.x] = 0x7FC07E00;
    out[threadIdx.x] = in[places[threadIdx.x] < 0 ? threadIdx.x : 0];
}

// The bits of both -1 and the mark are NaN in fp16 and in fp32. The marks go where floats were.
SCENARIO(integers_like_nan)
{
    half *in = on_device(spiked()), *gathered = allocate<half>(N), *out = allocate<half>(N);
    int *places = on_device(std::vector<int>(N, -1));
    float *recycled = allocate<float>(N);
    fill<<<1, N>>>(recycled, 1.0F);
    gather<<<1, N>>>(in, places, (unsigned *)recycled, gathered);
    GUILTY(square<<<1, N>>>(gathered, out));
    read_back((unsigned *)recycled, N);
    read_back(places, N);
    read_back(out, N);
}

SCENARIO(unwritten_input)
{
    float *in = allocate_dirty<float>(N), *out = allocate<float>(N);
    if (!faulty)
        MUST(cudaMemset(in, 0, N * sizeof(float)));
    GUILTY(scale<<<1, N>>>(in, out, 2.0F));
    read_back(out, N);
}

SCENARIO(nan_from_the_host)
{
    std::vector<float> data = spiked<float>(NAN);
    float *in = allocate<float>(N), *out = allocate<float>(N);
    GUILTY(MUST(cudaMemcpy(in, data.data(), N * sizeof(float), cudaMemcpyHostToDevice)));
    scale<<<1, N>>>(in, out, 2.0F);
    read_back(out, N);
}

constexpr int TOKENS = 8;

__global__ void mask(half *scores, int first_key)
{
    int query = threadIdx.x / TOKENS, key = threadIdx.x % TOKENS;
    if (key > query || key < first_key)
        scores[threadIdx.x] = -INFINITY;
}

__global__ void softmax(const half *scores, half *weights)
{
    const half *row = scores + threadIdx.x / TOKENS * TOKENS;
    float top = -INFINITY, sum = 0;
    for (int key = 0; key < TOKENS; key++)
        top = fmaxf(top, row[key]);
    for (int key = 0; key < TOKENS; key++)
        sum += expf(float(row[key]) - top);
    weights[threadIdx.x] = expf(float(scores[threadIdx.x]) - top) / sum;
}

// With padding on the left, a causal mask leaves the first query no key.
SCENARIO(emptied_row)
{
    constexpr int count = TOKENS * TOKENS;
    half *scores = allocate<half>(count), *weights = allocate<half>(count);
    fill<<<1, count>>>(scores, 0.5F);
    mask<<<1, count>>>(scores, faulty ? 1 : 0);
    GUILTY(softmax<<<1, count>>>(scores, weights));
    read_back(scores, count);
    read_back(weights, count);
}
