/* Copies and memsets: data that comes in from the host, and results that go out to it. */
#ifndef NT_COPY_H
#define NT_COPY_H

#include "tracer/hooks/call.h"

/* One end of a copy. */
typedef struct {
    enum {
        NT_SIDE_HOST,
        NT_SIDE_DEVICE,
        NT_SIDE_ARRAY, /* a texture's memory, which has no address */
    } place;
    uint64_t address;
    size_t row_pitch, layer_pitch;
} nt_side;

static inline nt_side nt_side_host(void)
{
    return (nt_side){.place = NT_SIDE_HOST};
}

static inline nt_side nt_side_device(uint64_t address)
{
    return (nt_side){.place = NT_SIDE_DEVICE, .address = address};
}

/* An address that may be either's. */
nt_side nt_side_unified(uint64_t address);

void nt_copy(nt_call *call, CUstream stream, nt_side dst, nt_side src, size_t size);
void nt_copy_2d(nt_call *call, CUstream stream, const CUDA_MEMCPY2D *copy);
void nt_copy_3d(nt_call *call, CUstream stream, const CUDA_MEMCPY3D *copy);
void nt_copy_3d_peer(nt_call *call, CUstream stream, const CUDA_MEMCPY3D_PEER *copy);

/* After a copy that takes no stream: if it was a read-back, the host has waited for it. */
void nt_copy_waited(const nt_call *call);

void nt_memset(nt_call *call, CUstream stream, uint64_t address, size_t pitch, unsigned value,
               size_t width, size_t height);

#endif
