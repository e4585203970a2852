// The C API: names a tensor, marks the steps and the loss. It runs without nantrace too.
#include "nantrace.h"

#include <cuda_fp16.h>

constexpr int ROWS = 4, COLUMNS = 32;

__global__ void grow(half *state)
{
    state[threadIdx.x] = 10 * float(state[threadIdx.x]) + 1;
}

__global__ void measure(float *loss, const half *state)
{
    *loss = state[0];
}

int main()
{
    half *state;
    float *loss;
    cudaMalloc(&state, ROWS * COLUMNS * sizeof *state);
    cudaMalloc(&loss, sizeof *loss);
    cudaMemset(state, 0, ROWS * COLUMNS * sizeof *state);

    const int64_t sizes[] = {ROWS, COLUMNS};
    nantrace_tensor("state", state, NANTRACE_FP16, NANTRACE_NO_ROLE, 2, sizes);

    for (int step = 1000; step < 1008; step++) { // as if resumed from a checkpoint
        nantrace_step(step);
        grow<<<1, ROWS * COLUMNS>>>(state);
        measure<<<1, 1>>>(loss, state);
        nantrace_loss(loss, NANTRACE_FP32, 1, 0);
    }
    return cudaDeviceSynchronize() == cudaSuccess ? 0 : 1;
}
