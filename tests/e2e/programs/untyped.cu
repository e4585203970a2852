// Kernels whose signatures give no formats, and whose memory has had no earlier use.
#include <cstring>

#include <cuda_bf16.h>

#include "tests/e2e/programs/driver.h"

template <typename T> __global__ void square_bytes(const void *in, void *out)
{
    float value = ((const T *)in)[threadIdx.x];
    ((T *)out)[threadIdx.x] = value * value;
}

template <typename T> static void square_as_bytes(double spike)
{
    T *in = on_device(spiked<T>(spike)), *out = allocate<T>(N);
    GUILTY(square_bytes<T><<<1, N>>>(in, out));
    read_back(out, N);
}

SCENARIO(void_fp16)
{
    square_as_bytes<half>(300);
}

SCENARIO(void_fp32)
{
    square_as_bytes<float>(1e20);
}

struct Gather {
    size_t count;
    void *out;
    const void *table, *rows;
};

// bf16 comes in, by way of integers whose bits look like NaN, and fp16 goes out.
extern "C" __global__ void gather(Gather job)
{
    for (size_t i = threadIdx.x; i < job.count; i += blockDim.x) {
        int row = -1 - ((const int *)job.rows)[i];
        ((half *)job.out)[i] = float(((const __nv_bfloat16 *)job.table)[row]);
    }
}

SCENARIO(struct_of_three_formats)
{
    std::vector<int> rows(N);
    for (int i = 0; i < N; i++)
        rows[i] = -1 - i;
    half *out = allocate<half>(N);
    Gather job = {N, out, on_device(spiked<__nv_bfloat16>(1e6)), on_device(rows)};
    GUILTY(gather<<<1, N / 2>>>(job));
    read_back(out, N);
}

// Its accesses are to vectors of floats, and its arithmetic is on halves.
extern "C" __global__ void square_vectors(float4 *data)
{
    float4 vector = data[threadIdx.x];
    auto *pairs = (half2 *)&vector;
    for (int i = 0; i < 4; i++)
        pairs[i] = __hmul2(pairs[i], pairs[i]);
    data[threadIdx.x] = vector;
}

SCENARIO(carried_in_vectors)
{
    half *data = on_device(spiked());
    GUILTY(square_vectors<<<1, N / 8>>>((float4 *)data));
    read_back(data, N);
}

static const char SQUARE_PTX[] = R"(
.version 7.0
.target sm_75
.address_size 64
.visible .entry compiled_late(.param .u64 compiled_late_param_0)
{
    .reg .b64 %rd<3>;
    .reg .b32 %r;
    .reg .b16 %h;
    ld.param.u64 %rd0, [compiled_late_param_0];
    mov.u32 %r, %tid.x;
    mul.wide.u32 %rd1, %r, 2;
    add.s64 %rd2, %rd0, %rd1;
    ld.global.b16 %h, [%rd2];
    mul.f16 %h, %h, %h;
    st.global.b16 [%rd2], %h;
    ret;
})";

// The text is gone by the time that its kernel is launched.
SCENARIO(loaded_from_text)
{
    void *data = on_device(spiked());
    CUmodule module;
    CUfunction function;
    std::string text = SQUARE_PTX;
    MUST(DRIVER(cuModuleLoadData)(&module, text.c_str()));
    MUST(DRIVER(cuModuleGetFunction)(&function, module, "compiled_late"));
    memset(text.data(), 0, text.size());
    void *arguments[] = {&data};
    GUILTY(MUST(DRIVER(cuLaunchKernel)(function, 1, 1, 1, N, 1, 1, 0, 0, arguments, nullptr)));
    read_back((half *)data, N);
    MUST(DRIVER(cuModuleUnload)(module));
}
