/* Copies and memsets. Every form of either is a box of rows. */
#ifndef SIM_DRIVER_TRANSFER_H
#define SIM_DRIVER_TRANSFER_H

#include "tests/sim/driver/stream.h"

typedef struct {
    CUdeviceptr address;
    CUmemorytype type; /* what the caller says that it is */
    size_t row_pitch, slice_pitch;
} transfer_side;

typedef struct {
    transfer_side to, from;
    size_t width, height, depth; /* bytes, rows, slices */
} copy_box;

typedef struct {
    CUdeviceptr address;
    size_t row_pitch, width, height; /* the width is in elements */
    size_t element_size;
    uint32_t value;
} fill_box;

typedef enum {
    COPY_SYNC,
    COPY_ASYNC
} copy_mode;

CUresult transfer_copy(copy_box box, CUstream stream, copy_mode mode);
CUresult transfer_copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream, copy_mode mode);
CUresult transfer_copy_3d(const CUDA_MEMCPY3D *copy, CUstream stream, copy_mode mode);

/* No memset makes the host wait, whatever its name. */
CUresult transfer_fill(fill_box box, CUstream stream);

#endif
