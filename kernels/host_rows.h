/* The fastest part of the host scan: long runs of 16-bit and 32-bit floats, on x86. */
#ifndef NT_HOST_ROWS_H
#define NT_HOST_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/host_scan.h"

#define NT_ROW_BYTES 128

typedef struct {
    const uint8_t *bytes;
    size_t count;      /* of elements, in whole rows; less than 65,536 */
    uint32_t exponent; /* its bits */
    bool counts;       /* that doubles the work */
} nt_rows;

/* Of the elements' bits, taken as integers. */
typedef struct {
    int32_t signed_max;
    uint32_t unsigned_max, least_magnitude;
    uint32_t nonzero, normal; /* if they were counted; Inf and NaN are among the normal */
} nt_rows_summary;

typedef void nt_rows_reader(const nt_rows *rows, nt_rows_summary *summary);

/* For elements of so many bytes; NULL if there is none. */
nt_rows_reader *nt_rows_reader_for(nt_vectors vectors, unsigned bytes);

#endif
