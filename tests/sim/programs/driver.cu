// Uses the driver directly: lookups, modules, launches, virtual memory, copies and contexts.
#include <cstring>
#include <numeric>

#include <cuda.h>
#include <dlfcn.h>

#include "tests/sim/programs/scenario.h"

static const char store_ptx[] = R"(
.version 8.0
.target sm_75
.address_size 64
.global .u32 answer = 42;
.visible .entry store(.param .u32 value, .param .u64 to)
{
    .reg .b32 %r;
    .reg .b64 %rd;
    ld.param.u32 %r, [value];
    ld.param.u64 %rd, [to];
    st.global.u32 [%rd], %r;
    ret;
}
)";

static void *look_up(const char *name, int version, int flags = 0)
{
    void *function;
    MUST(cuGetProcAddress(name, &function, version, flags, nullptr));
    return function;
}

static bool is_symbol(void *function, const char *symbol)
{
    return function && function == dlsym(RTLD_DEFAULT, symbol);
}

SCENARIO(lookups)
{
    const int per_thread = CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    show("plain", is_symbol(look_up("cuLaunchKernel", 4000), "cuLaunchKernel"));
    show("ptsz", is_symbol(look_up("cuLaunchKernel", 7000, per_thread), "cuLaunchKernel_ptsz"));
    show("ptds", is_symbol(look_up("cuMemcpyHtoD", 7000, per_thread), "cuMemcpyHtoD_v2_ptds"));
    show("no_twin", is_symbol(look_up("cuMemAlloc", 12000, per_thread), "cuMemAlloc_v2"));
    show("old_abi", is_symbol(look_up("cuMemAlloc", 2000), "cuMemAlloc"));
    show("middle_abi",
         is_symbol(look_up("cuStreamGetCaptureInfo", 12000), "cuStreamGetCaptureInfo_v2"));
    show("twins_differ", look_up("cuGraphLaunch", 10000) != look_up("cuGraphLaunch", 10000, 2));
    show("unknown_is_null", !look_up("cuNothing", 12000));
    show("too_early_is_null", !look_up("cuFuncGetName", 12000));
    void *function;
    show("too_new_fails", cuGetProcAddress("cuInit", &function, 99000, 0, nullptr) != 0);
}

static CUresult launch_store(CUfunction function, int value, const void *to)
{
    void *arguments[] = {&value, &to};
    return cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr);
}

static CUfunction load_store(CUmodule *module)
{
    CUfunction function;
    MUST(cuModuleLoadData(module, std::string(store_ptx).c_str()));
    MUST(cuModuleGetFunction(&function, *module, "store"));
    return function;
}

SCENARIO(modules)
{
    int *number = new_number();
    CUmodule module;
    CUfunction function = load_store(&module);
    struct {
        int value;
        int *to;
    } packed = {5, number};
    size_t size = sizeof packed, offset;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     CU_LAUNCH_PARAM_END};
    MUST(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, extra));
    packed.value = 6;
    show("through_extra", value_of(number));

    CUdeviceptr answer;
    MUST(cuModuleGetGlobal(&answer, nullptr, module, "answer"));
    show("variable", value_of((int *)answer));
    MUST(cuFuncGetParamInfo(function, 1, &offset, &size));
    show("offset", offset);
    show("past_the_parameters", cuFuncGetParamInfo(function, 2, &offset, &size));
    MUST(cuModuleUnload(module));
    show("after_unload", launch_store(function, 1, number));
}

SCENARIO(kernels_and_functions)
{
    int *number = new_number();
    CUlibrary library;
    CUkernel kernel;
    CUfunction function;
    MUST(cuLibraryLoadData(&library, store_ptx, nullptr, nullptr, 0, nullptr, nullptr, 0));
    MUST(cuLibraryGetKernel(&kernel, library, "store"));
    MUST(cuKernelGetFunction(&function, kernel));
    MUST(launch_store((CUfunction)kernel, 3, number));
    show("launched", value_of(number));
    const char *name;
    MUST(cuKernelGetName(&name, kernel));
    show("named", strcmp(name, "store") == 0);
    show("kernel_as_function", cuFuncGetName(&name, (CUfunction)kernel));
    show("function_as_kernel", cuKernelGetName(&name, (CUkernel)function));
}

SCENARIO(other_launches)
{
    int *number = new_number(), digit = 2;
    cudaLaunchConfig_t config = {dim3(1), dim3(1)};
    MUST(cudaLaunchKernelEx(&config, append, number, 1));
    void *arguments[] = {&number, &digit};
    MUST(cudaLaunchCooperativeKernel((void *)append, 1, 1, arguments));
    show("order", value_of(number));
    show("too_many_threads", cudaLaunchKernel((void *)append, 1, 1025, arguments) != cudaSuccess);
}

SCENARIO(contexts)
{
    CUmodule module;
    int *number = new_number();
    CUfunction function = load_store(&module);
    unsigned long long first_id, second_id;
    MUST(cuCtxGetId(nullptr, &first_id));

    MUST(cudaSetDevice(1));
    show("module_of_another_context", launch_store(function, 1, number));
    int *remote = new_number();
    append<<<1, 1>>>(remote, 9);
    MUST(cudaMemcpyPeer(number, 0, remote, 1, sizeof(int)));
    show("from_peer", value_of(number));

    MUST(cudaSetDevice(0));
    MUST(cudaDeviceReset());
    show("after_reset", cuCtxGetId(nullptr, &second_id));
    MUST(cudaFree(nullptr));
    MUST(cuCtxGetId(nullptr, &second_id));
    show("new_id", first_id != second_id);
    show("old_memory", cudaFree(number));
}

// Three pieces are reserved. The first two are mapped, both to the same physical memory.
SCENARIO(virtual_memory)
{
    MUST(cudaFree(nullptr));
    CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED};
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    CUmemAccessDesc access = {properties.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t piece, size;
    CUdeviceptr base, start;
    CUmemGenericAllocationHandle physical;
    MUST(cuMemGetAllocationGranularity(&piece, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM));
    MUST(cuMemAddressReserve(&base, 3 * piece, 0, 0, 0));
    MUST(cuMemCreate(&physical, piece, &properties, 0));
    MUST(cuMemMap(base, piece, 0, physical, 0));
    MUST(cuMemMap(base + piece, piece, 0, physical, 0));
    MUST(cuMemRelease(physical));
    MUST(cuMemSetAccess(base, 2 * piece, &access, 1));

    MUST(cuMemsetD32(base + piece - 4, 7, 2));
    show("through_alias", value_of((int *)base));
    MUST(cuMemGetAddressRange(&start, &size, base + piece + 1));
    show("range_is_one_piece", start == base + piece && size == piece);
    MUST(cuPointerGetAttribute(&size, CU_POINTER_ATTRIBUTE_RANGE_SIZE, base));
    show("pieces_in_attribute", size / piece);
    MUST(cuMemUnmap(base + piece, piece));
    append<<<1, 1>>>((int *)(base + piece), 1);
    show("unmapped", cudaDeviceSynchronize());
}

SCENARIO(pointer_types)
{
    int pageable, registered, *pinned, *managed;
    MUST(cudaMallocHost(&pinned, sizeof(int)));
    MUST(cudaMallocManaged(&managed, sizeof(int)));
    MUST(cudaHostRegister(&registered, sizeof(int), 0));
    const std::map<const char *, int *> pointers = {
        {"pageable", &pageable}, {"registered", &registered}, {"pinned", pinned},
        {"managed", managed},    {"device", new_number()},
    };
    for (const auto &pointer : pointers) {
        cudaPointerAttributes attributes;
        MUST(cudaPointerGetAttributes(&attributes, pointer.second));
        show(pointer.first, attributes.type);
    }
}

// The host's array is 4 by 4 by 4, and each byte holds its own index.
SCENARIO(boxes)
{
    std::vector<char> host(64);
    std::iota(host.begin(), host.end(), 0);
    cudaPitchedPtr device;
    MUST(cudaMalloc3D(&device, {2, 2, 2}));
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = {host.data(), 4, 4, 4};
    copy.srcPos = {1, 2, 1};
    copy.dstPtr = device;
    copy.extent = {2, 2, 2};
    copy.kind = cudaMemcpyHostToDevice;
    MUST(cudaMemcpy3DAsync(&copy));
    MUST(cudaMemset2D(device.ptr, device.pitch, 99, 1, 2));
    char rows[4][2];
    MUST(cudaMemcpy2D(rows, 2, device.ptr, device.pitch, 2, 4, cudaMemcpyDefault));
    long long digits = 0;
    for (const auto &row : rows)
        digits = digits * 10000 + row[0] * 100 + row[1];
    show("bytes", digits);
}

__device__ int variable = 4;

SCENARIO(symbols)
{
    int *address, value;
    MUST(cudaGetSymbolAddress((void **)&address, variable));
    append<<<1, 1>>>(address, 2);
    MUST(cudaMemcpyFromSymbol(&value, variable, sizeof value));
    show("value", value);
    show("past_the_end", cudaMemcpyToSymbol(variable, &value, sizeof value, 1));
}

SCENARIO(stub)
{
    cudaIpcMemHandle_t handle;
    show("status", cudaIpcGetMemHandle(&handle, new_number()));
}
