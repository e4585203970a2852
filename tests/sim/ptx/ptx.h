/* The simulated GPU's processor: finds PTX in a program's images, and interprets it.
 *
 * It knows nothing of streams, contexts or allocations. The driver serialises all calls. */
#ifndef SIM_PTX_H
#define SIM_PTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ptx_module ptx_module;
typedef struct ptx_kernel ptx_kernel;

typedef enum {
    PTX_OK,
    PTX_NO_PTX,          /* the image holds machine code only */
    PTX_NOT_FOUND,       /* no kernel or variable has that name */
    PTX_UNSUPPORTED,     /* text that cannot be parsed, or an instruction that is not written */
    PTX_ILLEGAL_ADDRESS, /* outside live memory, or outside shared or local memory */
    PTX_MISALIGNED,
    PTX_ASSERT, /* __assertfail was called */
    PTX_TRAP,
} ptx_status;

/* Device addresses [start, end) that the interpreter may touch, and where their bytes are. */
typedef struct {
    uint64_t start, end;
    uint8_t *bytes;
} ptx_span;

/* How the interpreter reaches device memory. A span is cached for one launch at most. */
typedef struct {
    bool (*find)(uint64_t address, ptx_span *span); /* false if the address is not live */
    uint64_t (*allocate)(size_t bytes);             /* zeroed, for a module's variables */
} ptx_memory;

typedef struct {
    uint32_t offset, size;
} ptx_param;

typedef struct {
    uint32_t param_count, param_bytes;
    const ptx_param *params;
    uint32_t static_shared_bytes;
    uint32_t max_threads; /* from .maxntid or .reqntid; else 1024 */
} ptx_signature;

typedef struct {
    uint32_t grid[3], block[3];
    uint32_t dynamic_shared_bytes;
    const void *params; /* packed as the signature says */
    uint64_t seed;      /* orders the blocks */
} ptx_launch;

/* What a launch did, added to the caller's totals. */
typedef struct {
    uint64_t instructions; /* summed over threads */
    uint64_t global_bytes_read, global_bytes_written;
} ptx_counters;

/* Opens a fatbin, nvcc's wrapper around one, or PTX text. Nothing is unpacked until a name is
 * asked for, so `image` must outlive the module. */
ptx_module *ptx_module_open(const void *image, const ptx_memory *memory);
void ptx_module_close(ptx_module *module);

/* The length of an image, for a caller that must copy it. */
size_t ptx_image_size(const void *image);

ptx_status ptx_find_kernel(ptx_module *module, const char *name, ptx_kernel **kernel);
ptx_status ptx_find_variable(ptx_module *module, const char *name, uint64_t *address, size_t *size);
const ptx_signature *ptx_kernel_signature(const ptx_kernel *kernel);

/* Runs every block of a launch to its end, or to the first error. */
ptx_status ptx_run(ptx_kernel *kernel, const ptx_launch *launch, ptx_counters *counters);

/* The last failure in words: the kernel, the instruction and the address. */
const char *ptx_last_error(void);

#endif
