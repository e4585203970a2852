// Built once with each toolkit, for plugins.cu to load.
#include <cublas_v2.h>

extern "C" int scale_by(float factor, float *values, int count)
{
    cublasHandle_t handle;
    if (cublasCreate(&handle))
        return 1;
    int status = cublasSscal(handle, count, &factor, values, 1);
    return status | cublasDestroy(handle);
}
