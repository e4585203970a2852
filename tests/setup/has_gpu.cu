// Succeeds if a kernel runs, which takes a GPU and a driver new enough for this compiler.
#include <cstdio>

__global__ void do_nothing()
{
}

int main()
{
    do_nothing<<<1, 1>>>();
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess)
        error = cudaDeviceSynchronize();
    if (error != cudaSuccess)
        fprintf(stderr, "no working GPU: %s\n", cudaGetErrorString(error));
    return error != cudaSuccess;
}
