/* The names of the driver's errors. */
#include "tests/sim/driver/call.h"

static const struct {
    CUresult error;
    const char *name;
} errors[] = {
#define ERROR(name) {name, #name},
#include "driver-errors.def"
};

CUresult cuGetErrorName(CUresult error, const char **name)
{
    for (size_t i = 0; i < COUNT_OF(errors); i++) {
        if (errors[i].error == error) {
            *name = errors[i].name;
            return CUDA_SUCCESS;
        }
    }
    *name = NULL;
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return cuGetErrorName(error, text);
}
