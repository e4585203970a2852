// Launches that pass no hook, and profilers that want CUPTI too.
#include <dlfcn.h>

#include <cuda.h>

#include "tests/e2e/programs/scenario.h"

// libc's own dlsym leads past the hooks, as a library loaded with RTLD_DEEPBIND goes.
static void square_unhooked(const half *in, half *out)
{
    auto *real_dlsym = (decltype(dlsym) *)dlsym(dlopen("libdl.so.2", RTLD_NOW), "dlsym");
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    auto *launch = (decltype(cuLaunchKernel) *)real_dlsym(driver, "cuLaunchKernel");
    cudaFunction_t function;
    MUST(cudaGetFuncBySymbol(&function, (void *)square<half>));
    void *arguments[] = {&in, &out};
    GUILTY(MUST(launch(function, 1, 1, 1, N, 1, 1, 0, nullptr, arguments, nullptr)));
}

static void two_hooked_and_one_not()
{
    half *in = on_device(spiked()), *middle = allocate<half>(N), *out = allocate<half>(N);
    fill<<<1, N>>>(middle, 1.0F);
    square_unhooked(in, middle);
    scale<<<1, N>>>(middle, out, 0.5F);
    read_back(out, N);
}

SCENARIO(past_the_hooks)
{
    two_hooked_and_one_not();
}

static int profiled_launches;

static void count_launch(void *, int, unsigned, const int *site)
{
    profiled_launches += *site == 0;
}

static void start_profiler()
{
    constexpr int DRIVER_DOMAIN = 1, LAUNCH_KERNEL = 307;
    const char *chosen = getenv("NANTRACE_CUPTI_LIBRARY");
    std::string own = "libcupti.so." + std::to_string(CUDART_VERSION / 1000);
    void *cupti = dlopen(chosen ? chosen : own.c_str(), RTLD_NOW), *subscriber;
    MUST(!cupti);
    auto *subscribe = (int (*)(void **, void *, void *))dlsym(cupti, "cuptiSubscribe");
    auto *enable = (int (*)(unsigned, void *, int, unsigned))dlsym(cupti, "cuptiEnableCallback");
    MUST(subscribe(&subscriber, (void *)count_launch, nullptr));
    MUST(enable(1, subscriber, DRIVER_DOMAIN, LAUNCH_KERNEL));
}

static void profile_a_launch()
{
    start_profiler();
    two_hooked_and_one_not();
    printf("profiled %d\n", profiled_launches > 0);
}

SCENARIO(profiler_first)
{
    profile_a_launch();
}

SCENARIO(profiler_later)
{
    fill<<<1, N>>>(allocate<half>(N), 1.0F);
    profile_a_launch();
}
