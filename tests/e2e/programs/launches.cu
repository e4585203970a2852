// One fault, launched in each way that there is.
#include <cuda.h>
#include <dlfcn.h>

#include "tests/e2e/programs/scenario.h"

#define QUOTED(name)    #name
#define SYMBOL_OF(name) QUOTED(name)

// The operands of `square`. The result is read back at the end of the scenario.
struct Squaring {
    half *in = on_device(spiked()), *out = allocate_dirty<half>(N);
    void *arguments[2] = {&in, &out};

    ~Squaring()
    {
        read_back(out, N);
    }
};

static CUfunction function()
{
    cudaFunction_t found;
    MUST(cudaGetFuncBySymbol(&found, (void *)square<half>));
    return found;
}

template <typename Function> static Function *from_driver(const char *symbol)
{
    return (Function *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
}

SCENARIO(chevrons)
{
    Squaring s;
    GUILTY(square<<<1, N>>>(s.in, s.out));
}

SCENARIO(runtime_call)
{
    Squaring s;
    GUILTY(MUST(cudaLaunchKernel((void *)square<half>, 1, N, s.arguments)));
}

SCENARIO(extended)
{
    Squaring s;
    cudaLaunchConfig_t config = {dim3(1), dim3(N), 0, new_stream()};
    GUILTY(MUST(cudaLaunchKernelEx(&config, square<half>, s.in, s.out)));
    MUST(cudaStreamSynchronize(config.stream));
}

SCENARIO(cooperative)
{
    Squaring s;
    GUILTY(MUST(cudaLaunchCooperativeKernel((void *)square<half>, 1, N, s.arguments)));
}

SCENARIO(driver_by_symbol)
{
    Squaring s;
    GUILTY(MUST(cuLaunchKernel(function(), 1, 1, 1, N, 1, 1, 0, nullptr, s.arguments, nullptr)));
}

SCENARIO(driver_by_dlsym)
{
    Squaring s;
    auto launch = from_driver<decltype(cuLaunchKernel)>(SYMBOL_OF(cuLaunchKernel));
    GUILTY(MUST(launch(function(), 1, 1, 1, N, 1, 1, 0, nullptr, s.arguments, nullptr)));
}

// Stream 0 is the thread's own here, whatever it is in the rest of the program.
SCENARIO(driver_by_lookup)
{
    Squaring s;
    decltype(cuLaunchKernel) *launch;
    auto look_up = from_driver<decltype(cuGetProcAddress)>("cuGetProcAddress_v2");
    MUST(look_up("cuLaunchKernel", (void **)&launch, CUDA_VERSION,
                 CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, nullptr));
    GUILTY(MUST(launch(function(), 1, 1, 1, N, 1, 1, 0, nullptr, s.arguments, nullptr)));
}

SCENARIO(packed_arguments)
{
    Squaring s;
    half *packed[] = {s.in, s.out};
    size_t size = sizeof packed;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    GUILTY(MUST(cuLaunchKernel(function(), 1, 1, 1, N, 1, 1, 0, nullptr, nullptr, extra)));
}

SCENARIO(refused_launch)
{
    Squaring s;
    square<<<1, 4096>>>(s.in, s.out);
    printf("status %d\n", cudaGetLastError());
    GUILTY(square<<<1, N>>>(s.in, s.out));
}
