/* Reads the header of a safetensors file: a length, JSON of that length, then the tensors' bytes.
 */
#ifndef NT_CLI_SAFETENSORS_H
#define NT_CLI_SAFETENSORS_H

#include "reports/base/words.h"
#include "reports/trace/op.h"

struct dtype {
    const char *name; /* in the header */
    unsigned bits;
    nt_format format; /* of its numbers, if the host scan is to read them */
    uint8_t nan;      /* else the one byte that is NaN; 0 if it is always finite */
};

struct tensor {
    char *name;
    const char *file;
    const struct dtype *dtype;
    nt_integers shape;
    uint64_t begin, end; /* in the file */

    nt_scan scan;    /* of a complex tensor, it counts both parts */
    uint64_t beyond; /* finite elements that the target format cannot hold */
    bool vanishes;   /* it would be all zeros in that format */
};

typedef NT_LIST(struct tensor) tensor_list;

/* The file's tensors in the order of their bytes, which they must cover exactly. They refer to
 * `path`. The caller frees them, on failure too. */
bool safetensors_read_header(int descriptor, const char *path, tensor_list *tensors,
                             nt_error *error);

/* Reads all `size` bytes, or fails. */
bool safetensors_read(int descriptor, const char *path, uint64_t offset, void *bytes, size_t size,
                      nt_error *error);

void tensors_free(tensor_list *tensors);

#endif
