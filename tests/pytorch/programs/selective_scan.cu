// A selective scan as an extension would have it: untyped pointers in a struct, a state in fp32,
// and a result in fp16 that can overflow.
#include <cuda_fp16.h>

struct ScanParameters {
    int channels, length;
    void *inputs, *gates, *decays, *outputs;
};

__global__ void selective_scan_kernel(ScanParameters scan)
{
    int channel = threadIdx.x;
    float decay = static_cast<float *>(scan.decays)[channel], state = 0;
    for (int at = channel * scan.length; at < (channel + 1) * scan.length; at++) {
        state = decay * state + __half2float(static_cast<__half *>(scan.inputs)[at]);
        float gate = __half2float(static_cast<__half *>(scan.gates)[at]);
        static_cast<__half *>(scan.outputs)[at] = __float2half(state * gate);
    }
}

__global__ void store_row_kernel(const __half *row, __half *cache, int place)
{
    cache[place * blockDim.x + threadIdx.x] = row[threadIdx.x];
}

extern "C" void launch_scan(int channels, int length, void *inputs, void *gates, void *decays,
                            void *outputs, cudaStream_t stream)
{
    selective_scan_kernel<<<1, channels, 0, stream>>>(
        {channels, length, inputs, gates, decays, outputs});
}

extern "C" void store_row(const __half *row, __half *cache, int width, int place)
{
    store_row_kernel<<<1, width>>>(row, cache, place);
}
