/* Which image each module, library and kernel came from, so that a kernel's PTX can be read. */
#ifndef NT_CODE_H
#define NT_CODE_H

#include "tracer/sources/ptx_types.h"

/* `image` is NULL for code that came from a file. */
void nt_code_loaded(const void *handle, const void *image);

/* A handle was got from another, as a function is from its module. */
void nt_code_found(const void *handle, const void *in);

void nt_code_unloading(const void *handle);

/* Reads the kernel's PTX, the first time. NULL if it has none. It lasts until that is unloaded. */
const nt_ptx_pointers *nt_code_pointers(const void *handle, const char *name);

#endif
