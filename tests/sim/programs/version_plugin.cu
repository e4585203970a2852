// Built once with each toolkit, and loaded twice into two_versions.
#include <cublas_v2.h>

static __global__ void add_one(float *number)
{
    *number += 1;
}

extern "C" int runtime_version()
{
    int version = 0;
    cudaRuntimeGetVersion(&version);
    return version;
}

extern "C" cublasHandle_t new_handle()
{
    cublasHandle_t handle = nullptr;
    cublasCreate(&handle);
    return handle;
}

extern "C" int add_one_and_double(cublasHandle_t handle, float *number)
{
    float two = 2;
    add_one<<<1, 1>>>(number);
    return cublasSscal(handle, 1, &two, number, 1);
}
