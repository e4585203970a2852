// Starts NVIDIA's own runtime, or its cuBLAS, which then looks the driver's functions up.
#include <cstdio>

#include <cublas_v2.h>

int main()
{
    printf("status %d\n", cudaFree(nullptr));
#ifdef WITH_CUBLAS
    cublasHandle_t handle;
    printf("status %d\n", cublasCreate(&handle));
#endif
}
