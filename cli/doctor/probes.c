/* Small programs with a known fault, or none. They open CUDA as a framework would, by dlopen(). */
#include "cli/doctor/probes.h"

#include "cli/doctor/python.h"
#include "cli/options.h"
#include "tracer/include/nantrace.h"

#include <cublas_v2.h>
#include <cuda.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    SIDE = 8,
    ELEMENTS = SIDE * SIDE,
    FP16_3 = 0x4200,
    FP16_300 = 0x5CB0, /* its square is past 65504 */
    PATIENCE_SECONDS = 120,
};

/* The name is that of nantrace_square(const __half *, __half *), which gives the tracer its types.
 */
#define KERNEL_NAME "_Z15nantrace_squarePK6__halfPS_"

static const char kernel_ptx[] =
    ".version 6.3\n"
    ".target sm_53\n"
    ".address_size 64\n"
    ".visible .entry " KERNEL_NAME "(.param .u64 input, .param .u64 output)\n"
    "{\n"
    "    .reg .b16 %rs<2>;\n"
    "    .reg .b32 %r<1>;\n"
    "    .reg .f32 %f<1>;\n"
    "    .reg .b64 %rd<3>;\n"
    "    ld.param.u64 %rd0, [input];\n"
    "    ld.param.u64 %rd1, [output];\n"
    "    cvta.to.global.u64 %rd0, %rd0;\n"
    "    cvta.to.global.u64 %rd1, %rd1;\n"
    "    mov.u32 %r0, %tid.x;\n"
    "    mul.wide.u32 %rd2, %r0, 2;\n"
    "    add.s64 %rd0, %rd0, %rd2;\n"
    "    add.s64 %rd1, %rd1, %rd2;\n"
    "    ld.global.u16 %rs0, [%rd0];\n"
    "    cvt.f32.f16 %f0, %rs0;\n"
    "    mul.f32 %f0, %f0, %f0;\n"
    "    cvt.rn.f16.f32 %rs1, %f0;\n"
    "    st.global.u16 [%rd1], %rs1;\n"
    "    ret;\n"
    "}\n";

static void *driver;
static void *cublas;

/* CUDA's headers turn a name into its current version, such as cuMemAlloc_v2. */
#define QUOTED(name)            #name
#define FUNCTION(library, name) ((__typeof__(name) *)find_function(library, QUOTED(name)))
#define DRIVER(name, ...)       check_driver(#name, FUNCTION(driver, name)(__VA_ARGS__))
#define CUBLAS(name, ...)       check_cublas(#name, FUNCTION(cublas, name)(__VA_ARGS__))

static void *find_function(void *library, const char *name)
{
    void *function = dlsym(library, name);
    if (!function) {
        printf("%s. nantrace needs CUDA 12 or later\n", dlerror());
        exit(FAILED);
    }
    return function;
}

static void check_driver(const char *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    const char *name = NULL;
    FUNCTION(driver, cuGetErrorName)(result, &name);
    printf("the CUDA driver does not work: %s gave %s (%d). Check nvidia-smi and "
           "CUDA_VISIBLE_DEVICES\n",
           call, name ? name : "an error", result);
    exit(FAILED);
}

static void check_cublas(const char *call, cublasStatus_t status)
{
    if (status == CUBLAS_STATUS_SUCCESS)
        return;
    printf("cuBLAS does not work: %s gave status %d. Check that the driver is new enough for it\n",
           call, status);
    exit(FAILED);
}

/* NULL if it is not installed. One that is there and does not load is a failure. */
static void *open_library(const char *name)
{
    void *library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (library)
        return library;

    const char *error = dlerror();
    if (strncmp(error, name, strlen(name)) == 0 && strstr(error, "cannot open shared object"))
        return NULL;
    printf("%s. Reinstall it, or take it off LD_LIBRARY_PATH\n", error);
    exit(FAILED);
}

static CUdevice open_device(void)
{
    driver = open_library("libcuda.so.1");
    if (!driver) {
        puts("there is no CUDA driver (libcuda.so.1): traces can be read here, but no GPU traced");
        exit(ABSENT);
    }

    CUdevice device;
    CUcontext context;
    DRIVER(cuInit, 0);
    DRIVER(cuDeviceGet, &device, 0);
    DRIVER(cuDevicePrimaryCtxRetain, &context, device);
    DRIVER(cuCtxSetCurrent, context);
    return device;
}

static CUdeviceptr matrix_of(uint16_t fp16)
{
    uint16_t values[ELEMENTS];
    for (int index = 0; index < ELEMENTS; index++)
        values[index] = fp16;

    CUdeviceptr matrix;
    DRIVER(cuMemAlloc, &matrix, sizeof values);
    DRIVER(cuMemcpyHtoD, matrix, values, sizeof values);
    return matrix;
}

static void read_back(CUdeviceptr matrix)
{
    uint16_t values[ELEMENTS];
    DRIVER(cuMemcpyDtoH, values, matrix, sizeof values);
}

static void square_on_device(uint16_t fp16)
{
    CUdevice device = open_device();
    CUmodule module;
    CUfunction kernel;
    DRIVER(cuModuleLoadData, &module, kernel_ptx);
    DRIVER(cuModuleGetFunction, &kernel, module, KERNEL_NAME);

    CUdeviceptr input = matrix_of(fp16);
    CUdeviceptr output = matrix_of(0);
    void *arguments[] = {&input, &output};
    DRIVER(cuLaunchKernel, kernel, 1, 1, 1, ELEMENTS, 1, 1, 0, NULL, arguments, NULL);
    read_back(output);

    char name[256];
    DRIVER(cuDeviceGetName, name, sizeof name, device);
    puts(name);
}

static void overflow_in_kernel(void)
{
    square_on_device(FP16_300);
}

static void run_healthy_kernel(void)
{
    square_on_device(FP16_3);
}

static const char *open_cublas(void)
{
    static const char *const names[] = {"libcublas.so.13", "libcublas.so.12"};

    /* A driver for CUDA 12 cannot serve the cuBLAS of 13. */
    int version;
    DRIVER(cuDriverGetVersion, &version);
    for (size_t index = version >= 13000 ? 0 : 1; index < COUNT_OF(names); index++) {
        cublas = open_library(names[index]);
        if (cublas)
            return names[index];
    }
    puts("there is no cuBLAS for this driver on the library path; a program may bring its own");
    exit(ABSENT);
}

static void overflow_in_cublas(void)
{
    open_device();
    const char *name = open_cublas();
    cublasHandle_t handle;
    CUBLAS(cublasCreate, &handle);

    const void *factor = (void *)matrix_of(FP16_300);
    CUdeviceptr product = matrix_of(0);
    const float one = 1;
    const float zero = 0;
    CUBLAS(cublasGemmEx, handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, factor,
           CUDA_R_16F, SIDE, factor, CUDA_R_16F, SIDE, &zero, (void *)product, CUDA_R_16F, SIDE,
           CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
    read_back(product);
    puts(name);
}

static void overflow_on_host(void)
{
    const float values[] = {1, INFINITY, 3};
    nantrace_check("planted", values, NANTRACE_FP32, COUNT_OF(values), NANTRACE_HOST);
    puts("nantrace_check");
}

const struct probe probes[] = {
    {"host", overflow_on_host, "", "found an Inf planted in host memory", NULL},
    {"kernel", overflow_in_kernel, "nantrace_square", "found an fp16 overflow planted in a kernel",
     NULL},
    {"healthy-kernel", run_healthy_kernel, NULL, "found nothing wrong with its healthy twin", NULL},
    {"cublas", overflow_in_cublas, "cublasGemmEx", "found an fp16 overflow planted in a product",
     NULL},
    {0},
};

const struct probe pytorch_probes[] = {
    {"pytorch", NULL, "aten::mul", "found an fp16 overflow planted in CPU tensors", "cpu"},
    {"pytorch-cuda", NULL, "aten::mul", "found the same in CUDA tensors", "cuda"},
    {0},
};

static int probe_main(int argc, char **argv)
{
    for (const struct probe *probe = probes; argc == 2 && probe->name; probe++) {
        if (strcmp(probe->name, argv[1]) == 0) {
            alarm(PATIENCE_SECONDS); /* a wedged driver must not hang the doctor */
            probe->run();
            return PASSED;
        }
    }
    for (const struct probe *probe = pytorch_probes; argc >= 2 && probe->name; probe++) {
        if (strcmp(probe->name, argv[1]) == 0)
            run_python_probe(argv[2], probe->device);
    }
    usage_error(&doctor_command, "probe takes the name of one of the doctor's checks");
}

const struct command probe_command = {
    "probe", NULL,
    "Usage: nantrace probe NAME [PYTHON]\nRuns the program behind one of the doctor's checks.\n",
    probe_main};
