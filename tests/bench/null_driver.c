/* A driver and a cuBLAS that do nothing, so that all the time of a call is the shim's. The one
 * exception is that a check gets an answer, without which the tracer would drop ops. */
#include <cublas_v2.h>
#include <cuda.h>

#include "kernels/job.h"

static char context, check_kernel;

#define SUCCEEDS(name, ...)                                                                        \
    CUresult name(__VA_ARGS__)                                                                     \
    {                                                                                              \
        return CUDA_SUCCESS;                                                                       \
    }

/* The parameter named `answer` gets the value. */
#define ANSWERS(value, name, ...)                                                                  \
    CUresult name(__VA_ARGS__)                                                                     \
    {                                                                                              \
        *answer = (value);                                                                         \
        return CUDA_SUCCESS;                                                                       \
    }

/* clang-format off */
/* NOLINTBEGIN(misc-unused-parameters) */
SUCCEEDS(cuCtxPopCurrent_v2, CUcontext *popped)
SUCCEEDS(cuCtxPushCurrent_v2, CUcontext pushed)
SUCCEEDS(cuEventCreate, CUevent *event, unsigned flags)
SUCCEEDS(cuEventDestroy_v2, CUevent event)
SUCCEEDS(cuEventRecord, CUevent event, CUstream stream)
SUCCEEDS(cuGraphGetNodes, CUgraph graph, CUgraphNode *nodes, size_t *count)
SUCCEEDS(cuMemHostRegister_v2, void *pages, size_t bytes, unsigned flags)
SUCCEEDS(cuMemsetD32Async, CUdeviceptr address, unsigned value, size_t count, CUstream stream)
SUCCEEDS(cuMemsetD8Async, CUdeviceptr address, unsigned char value, size_t count, CUstream stream)
SUCCEEDS(cuStreamWaitEvent, CUstream stream, CUevent event, unsigned flags)
SUCCEEDS(cuThreadExchangeStreamCaptureMode, CUstreamCaptureMode *mode)
SUCCEEDS(cuKernelGetName, const char **name, CUkernel kernel)
SUCCEEDS(cuKernelGetParamInfo, CUkernel kernel, size_t index, size_t *offset, size_t *size)

ANSWERS((CUcontext)&context, cuCtxGetCurrent, CUcontext *answer)
ANSWERS((CUcontext)&context, cuStreamGetCtx, CUstream stream, CUcontext *answer)
ANSWERS(0, cuCtxGetDevice, CUdevice *answer)
ANSWERS(1, cuCtxGetId, CUcontext asked, unsigned long long *answer)
ANSWERS(8, cuDeviceGetAttribute, int *answer, CUdevice_attribute attribute, CUdevice device)
ANSWERS('\0', cuDeviceGetName, char *answer, int size, CUdevice device)
ANSWERS(1, cuDevicePrimaryCtxGetState, CUdevice device, unsigned *flags, int *answer)
ANSWERS((uintptr_t)pages, cuMemHostGetDevicePointer_v2, CUdeviceptr *answer, void *pages, unsigned flags)
ANSWERS(NULL, cuModuleLoadData, CUmodule *answer, const void *image)
ANSWERS((CUfunction)&check_kernel, cuModuleGetFunction, CUfunction *answer, CUmodule module, const char *name)
ANSWERS(0, cuStreamGetFlags, CUstream stream, unsigned *answer)
ANSWERS(1, cuStreamGetId, CUstream stream, unsigned long long *answer)
ANSWERS(CU_STREAM_CAPTURE_STATUS_NONE, cuStreamIsCapturing, CUstream stream, CUstreamCaptureStatus *answer)
ANSWERS("_Z3addPfPKfS1_i", cuFuncGetName, const char **answer, CUfunction kernel)
/* clang-format on */

/* Every kernel is add(float *, const float *, const float *, int). */
CUresult cuFuncGetParamInfo(CUfunction kernel, size_t index, size_t *offset, size_t *size)
{
    *offset = index * sizeof(void *);
    *size = index < 3 ? sizeof(void *) : sizeof(int);
    return index < 4 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    static CUdeviceptr next = 1ULL << 40;
    *address = next;
    next += bytes;
    return CUDA_SUCCESS;
}

static void answer_checks(const nt_many_jobs *list, unsigned blocks)
{
    for (const nt_device_job *job = list->jobs;; job++) {
        nt_check_result *result = (nt_check_result *)(uintptr_t)job->result;
        result->stats = (nt_stats){.elements = job->run, .min = -1, .max = 1};
        result->change = (nt_change){.end = job->kind == NT_JOB_COMPARE ? job->run : 0};
        __atomic_store_n(&result->ticket, job->ticket, __ATOMIC_RELEASE);
        if (job->end_block == blocks)
            return;
    }
}

CUresult cuLaunchKernel(CUfunction kernel, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z, unsigned shared,
                        CUstream stream, void **arguments, void **extra)
{
    if (kernel == (CUfunction)&check_kernel)
        answer_checks(arguments[0], blocks);
    return CUDA_SUCCESS;
}

cublasStatus_t cublasGetStream_v2(cublasHandle_t handle, cudaStream_t *stream)
{
    *stream = NULL;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGetPointerMode_v2(cublasHandle_t handle, cublasPointerMode_t *mode)
{
    *mode = CUBLAS_POINTER_MODE_HOST;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSgemm_v2(cublasHandle_t handle, cublasOperation_t trans_a,
                              cublasOperation_t trans_b, int m, int n, int k, const float *alpha,
                              const float *a, int lda, const float *b, int ldb, const float *beta,
                              float *c, int ldc)
{
    return CUBLAS_STATUS_SUCCESS;
}
/* NOLINTEND(misc-unused-parameters) */
