// The driver's functions, as a library that does not link the driver gets them.
#ifndef E2E_DRIVER_H
#define E2E_DRIVER_H

#include <cuda.h>

#include "tests/e2e/programs/scenario.h"

#define DRIVER(name) ((decltype(name) *)driver_function(#name))

static void *driver_function(const char *name)
{
    void *function;
    MUST(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr));
    return function;
}

#endif
