/* A kernel's name and parameters, asked of the driver once. */
#ifndef NT_KERNEL_H
#define NT_KERNEL_H

#include "tracer/checker/driver.h"
#include "tracer/sources/signature.h"

typedef struct {
    const char *arg;
    size_t offset, size;
    nt_parameter_type type;
} nt_parameter;

/* Lasts for ever. */
typedef struct {
    const char *name;
    bool described; /* an old driver says nothing of a kernel */
    bool is_nccls;
    unsigned parameter_count;
    nt_parameter parameters[];
} nt_kernel;

/* The handle may also be a CUkernel. */
const nt_kernel *nt_kernel_of(CUfunction handle);

/* Call when code has been unloaded, since its handles may be reused. */
void nt_kernels_forget(void);

#endif
