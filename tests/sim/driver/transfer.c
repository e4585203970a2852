/* Checks, queues and runs copies and memsets, and decides which of them make the host wait. */
#include "tests/sim/driver/transfer.h"

#include <string.h>

#include "tests/sim/driver/capture.h"
#include "tests/sim/driver/memory.h"

typedef struct {
    copy_box box;
    bool to_pageable, from_pageable;
    uint8_t staged[]; /* a pageable source, as it was at the call */
} queued_copy;

static size_t span(const copy_box *box, const transfer_side *side)
{
    return (box->depth - 1) * side->slice_pitch + (box->height - 1) * side->row_pitch + box->width;
}

static void move_rows(const copy_box *box, uint8_t *to, const uint8_t *from)
{
    for (size_t slice = 0; slice < box->depth; slice++) {
        for (size_t row = 0; row < box->height; row++)
            memmove(to + slice * box->to.slice_pitch + row * box->to.row_pitch,
                    from + slice * box->from.slice_pitch + row * box->from.row_pitch, box->width);
    }
}

static uint8_t *bytes_of(const copy_box *box, const transfer_side *side, bool pageable)
{
    return pageable ? (uint8_t *)side->address : memory_bytes(side->address, span(box, side));
}

static CUresult run_copy(void *payload)
{
    const queued_copy *copy = payload;
    uint8_t *to = bytes_of(&copy->box, &copy->box.to, copy->to_pageable);
    const uint8_t *from = bytes_of(&copy->box, &copy->box.from, copy->from_pageable);
    if (!to || !from) {
        sim_say("illegal address in a copy");
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    move_rows(&copy->box, to, from);
    return CUDA_SUCCESS;
}

static bool is_pageable(const transfer_side *side)
{
    return !memory_is_device(side->address) && !memory_find(side->address);
}

static CUresult check_allocated(CUdeviceptr address, size_t size)
{
    if (memory_is_allocated(address, size))
        return CUDA_SUCCESS;
    sim_say("%s: the %zu bytes at %#llx are not within an allocation", call_name(), size, address);
    return CUDA_ERROR_INVALID_VALUE;
}

static CUresult check_side(const copy_box *box, const transfer_side *side)
{
    REQUIRE(side->type != CU_MEMORYTYPE_ARRAY, CUDA_ERROR_NOT_SUPPORTED);
    REQUIRE(side->address, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(box->height == 1 || side->row_pitch >= box->width, CUDA_ERROR_INVALID_VALUE);
    if (side->type == CU_MEMORYTYPE_HOST)
        REQUIRE(!memory_is_device(side->address), CUDA_ERROR_INVALID_VALUE);
    if (side->type != CU_MEMORYTYPE_DEVICE && is_pageable(side))
        return CUDA_SUCCESS;
    return check_allocated(side->address, span(box, side));
}

/* Packs the source into the work, so that the caller may change it once the call returns. */
static void stage(queued_copy *copy)
{
    copy_box *box = &copy->box;
    transfer_side packed = {(CUdeviceptr)copy->staged, CU_MEMORYTYPE_HOST, box->width,
                            box->width * box->height};
    copy_box packing = *box;
    packing.to = packed;
    move_rows(&packing, copy->staged, (const uint8_t *)box->from.address);
    box->from = packed;
}

static const char *direction(const copy_box *box)
{
    static const char *const names[2][2] = {{"HtoH", "HtoD"}, {"DtoH", "DtoD"}};
    return names[memory_is_device(box->from.address)][memory_is_device(box->to.address)];
}

CUresult transfer_copy(copy_box box, CUstream stream, copy_mode mode)
{
    if (!box.width || !box.height || !box.depth)
        return CUDA_SUCCESS;
    TRY(check_side(&box, &box.to));
    TRY(check_side(&box, &box.from));
    if (mode == COPY_SYNC)
        TRY(capture_forbid_on_stream(stream));

    bool to_pageable = is_pageable(&box.to), from_pageable = is_pageable(&box.from);
    bool on_device = memory_is_device(box.to.address) && memory_is_device(box.from.address);
    bool waits = !stream->capture && (to_pageable || (mode == COPY_SYNC && !on_device));
    bool staged = from_pageable && !waits && !stream->capture;

    size_t size = sizeof(queued_copy) + (staged ? box.width * box.height * box.depth : 0);
    work *job = work_new(WORK_COPY, direction(&box), run_copy, size);
    queued_copy *copy = (queued_copy *)job->payload;
    *copy = (queued_copy){box, to_pageable, from_pageable};
    if (staged)
        stage(copy);
    TRY(stream_submit(stream, job));
    return waits ? stream_wait(stream) : CUDA_SUCCESS;
}

static transfer_side side_of(CUmemorytype type, const void *host, CUdeviceptr device,
                             size_t row_pitch, size_t rows)
{
    CUdeviceptr address = type == CU_MEMORYTYPE_HOST ? (CUdeviceptr)host : device;
    return (transfer_side){address, type, row_pitch, row_pitch * rows};
}

static void move_origin(transfer_side *side, size_t x, size_t y, size_t z)
{
    side->address += x + y * side->row_pitch + z * side->slice_pitch;
}

CUresult transfer_copy_2d(const CUDA_MEMCPY2D *copy, CUstream stream, copy_mode mode)
{
    copy_box box = {
        .to = side_of(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstPitch, 0),
        .from = side_of(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcPitch, 0),
        .width = copy->WidthInBytes,
        .height = copy->Height,
        .depth = 1,
    };
    move_origin(&box.to, copy->dstXInBytes, copy->dstY, 0);
    move_origin(&box.from, copy->srcXInBytes, copy->srcY, 0);
    return transfer_copy(box, stream, mode);
}

CUresult transfer_copy_3d(const CUDA_MEMCPY3D *copy, CUstream stream, copy_mode mode)
{
    copy_box box = {
        .to = side_of(copy->dstMemoryType, copy->dstHost, copy->dstDevice, copy->dstPitch,
                      copy->dstHeight),
        .from = side_of(copy->srcMemoryType, copy->srcHost, copy->srcDevice, copy->srcPitch,
                        copy->srcHeight),
        .width = copy->WidthInBytes,
        .height = copy->Height,
        .depth = copy->Depth,
    };
    move_origin(&box.to, copy->dstXInBytes, copy->dstY, copy->dstZ);
    move_origin(&box.from, copy->srcXInBytes, copy->srcY, copy->srcZ);
    return transfer_copy(box, stream, mode);
}

static size_t fill_span(const fill_box *box)
{
    return (box->height - 1) * box->row_pitch + box->width * box->element_size;
}

static void fill_row(const fill_box *box, uint8_t *row)
{
    if (box->element_size == 1) {
        memset(row, (int)box->value, box->width);
        return;
    }
    for (size_t i = 0; i < box->width; i++)
        memcpy(row + i * box->element_size, &box->value, box->element_size);
}

static CUresult run_fill(void *payload)
{
    const fill_box *box = payload;
    uint8_t *bytes = memory_bytes(box->address, fill_span(box));
    if (!bytes) {
        sim_say("illegal address in a memset");
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    }
    for (size_t row = 0; row < box->height; row++)
        fill_row(box, bytes + row * box->row_pitch);
    return CUDA_SUCCESS;
}

CUresult transfer_fill(fill_box box, CUstream stream)
{
    if (!box.width || !box.height)
        return CUDA_SUCCESS;
    REQUIRE(box.address % box.element_size == 0, CUDA_ERROR_INVALID_VALUE);
    REQUIRE(box.height == 1 || box.row_pitch >= box.width * box.element_size,
            CUDA_ERROR_INVALID_VALUE);
    TRY(check_allocated(box.address, fill_span(&box)));
    work *job = work_new(WORK_MEMSET, "cuMemset", run_fill, sizeof box);
    *(fill_box *)job->payload = box;
    return stream_submit(stream, job);
}
