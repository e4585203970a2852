/* What a kernel's own code does with the pointers among its arguments.
 *
 * A load or store gives only a width: fp16 and bf16 are both 16 bits, and a vector may carry
 * anything. So a format is told by the arithmetic on what was loaded, or that made what is stored.
 */
#ifndef NT_PTX_TYPES_H
#define NT_PTX_TYPES_H

#include <stdbool.h>
#include <stddef.h>

#include "kernels/format.h"

#define NT_PTX_MAX_WORDS 64

/* A 64-bit word of the arguments that the kernel follows. */
typedef struct {
    unsigned parameter;
    size_t offset;
    nt_format format; /* none if the code shows none, or more than one */
    bool read_only;
} nt_ptx_pointer;

typedef struct {
    nt_ptx_pointer items[NT_PTX_MAX_WORDS];
    unsigned count;
} nt_ptx_pointers;

/* Finds none if the text lacks the kernel, or is not understood. */
void nt_ptx_read_pointers(const char *text, const char *kernel, nt_ptx_pointers *pointers);

#endif
