// cuBLAS arrives late and with RTLD_LOCAL, as under Python, and in two versions.
#include <cublas_v2.h>
#include <dlfcn.h>

#include "tests/e2e/programs/scenario.h"

template <typename Function> static Function *find(const char *library, const char *symbol)
{
    void *handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
    MUST(!handle);
    return (Function *)dlsym(handle, symbol);
}

#define FIND(library, name) find<decltype(name)>(library, #name)

int scale_by(float factor, float *values, int count);

// The second of the three calls overflows. Each library refuses the other's handles.
SCENARIO(linked_by_plugins)
{
    float *values = on_device(spiked<float>(1e38));
    MUST(FIND("$ORIGIN/plugin-13", scale_by)(2, values, N));
    GUILTY(MUST(FIND("$ORIGIN/plugin-12", scale_by)(4, values, N)));
    MUST(FIND("$ORIGIN/plugin-13", scale_by)(0.5, values, N));
    read_back(values, N);
}

SCENARIO(found_by_dlsym)
{
    const char *older = "libcublas.so.12", *newer = "libcublas.so.13";
    float *values = on_device(spiked<float>(1e38)), two = 2;
    cublasHandle_t old_handle, new_handle;
    MUST(FIND(older, cublasCreate_v2)(&old_handle));
    MUST(FIND(newer, cublasCreate_v2)(&new_handle));
    auto old_scal = FIND(older, cublasSscal_v2), new_scal = FIND(newer, cublasSscal_v2);
    MUST(old_scal(old_handle, N, &two, values, 1));
    GUILTY(MUST(new_scal(new_handle, N, &two, values, 1)));
    MUST(old_scal(old_handle, N, &two, values, 1));
    read_back(values, N);
}
