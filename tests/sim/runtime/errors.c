/* The last error of each thread, and errors in words. */
#include "tests/sim/runtime/runtime.h"

static _Thread_local cudaError_t last_error;

typedef struct {
    cudaError_t error;
    const char *text;
} error_text;

static const error_text names[] = {
#define ERROR(name) {name, #name},
#include "runtime-errors.def"
};

/* The real words, for errors that programs look for. The others get their names. */
static const error_text descriptions[] = {
    {cudaSuccess, "no error"},
    {cudaErrorInvalidValue, "invalid argument"},
    {cudaErrorMemoryAllocation, "out of memory"},
    {cudaErrorInitializationError, "initialization error"},
    {cudaErrorCudartUnloading, "driver shutting down"},
    {cudaErrorIllegalAddress, "an illegal memory access was encountered"},
    {cudaErrorAssert, "device-side assert triggered"},
    {cudaErrorMisalignedAddress, "misaligned address"},
};

static const char *find_text(const error_text *texts, size_t count, cudaError_t error,
                             const char *otherwise)
{
    for (size_t i = 0; i < count; i++) {
        if (texts[i].error == error)
            return texts[i].text;
    }
    return otherwise;
}

const char *cudaGetErrorName(cudaError_t error)
{
    return find_text(names, COUNT_OF(names), error, "unrecognized error code");
}

const char *cudaGetErrorString(cudaError_t error)
{
    return find_text(descriptions, COUNT_OF(descriptions), error, cudaGetErrorName(error));
}

cudaError_t note_status(unsigned status)
{
    if (status != cudaSuccess && status != cudaErrorNotReady)
        last_error = status;
    return status;
}

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}
