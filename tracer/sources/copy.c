#include "tracer/sources/copy.h"

#include "tracer/core/lock.h"
#include "tracer/core/regions.h"

/* A copy of a whole arena is checked tensor by tensor, up to this many. */
#define MAX_PIECES 1024

typedef struct {
    size_t width, height, depth; /* the width in bytes */
} box;

/* Bytes of a copy's rows that lie in one tensor. */
typedef struct {
    size_t offset, width;
    nt_format format;
    bool guessed;
    unsigned position;
} piece;

nt_side nt_side_unified(uint64_t address)
{
    nt_lock();
    const nt_buffer *buffer = nt_buffer_at(address);
    bool on_device =
        buffer && buffer->memory != NT_MEMORY_PINNED && buffer->memory != NT_MEMORY_REGISTERED;
    nt_unlock();
    return on_device ? nt_side_device(address) : nt_side_host();
}

static nt_operand operand_of(const char *arg, nt_access access, nt_side side, box shape, piece part)
{
    size_t bytes = nt_format_bytes(part.format);
    nt_operand operand = {.arg = arg,
                          .list_position = part.position,
                          .access = access,
                          .address = side.address + part.offset,
                          .format = part.format,
                          .guessed = part.guessed};
    const size_t sizes[] = {shape.depth, shape.height, part.width / bytes};
    const size_t strides[] = {side.layer_pitch / bytes, side.row_pitch / bytes, 1};
    for (size_t i = 0; i < NT_COUNT(sizes); i++) {
        if (sizes[i] == 1 && i + 1 < NT_COUNT(sizes))
            continue;
        operand.sizes[operand.rank] = (int64_t)sizes[i];
        operand.strides[operand.rank++] = (int64_t)strides[i];
    }
    operand.unscanned = part.format != NT_NO_FORMAT && !nt_format_is_float(part.format);
    return operand;
}

static bool is_aligned(nt_side side, piece part)
{
    size_t bytes = nt_format_bytes(part.format);
    uint64_t bits = part.width | (side.address + part.offset) | side.row_pitch | side.layer_pitch;
    return side.place != NT_SIDE_DEVICE || bits % bytes == 0;
}

static nt_region region_of(uint64_t address)
{
    nt_lock();
    const nt_buffer *buffer = nt_buffer_at(address);
    nt_region region = buffer ? nt_region_at(buffer, address) : (nt_region){.end = UINT64_MAX};
    nt_unlock();
    return region;
}

/* The source says what the data is. Host data is known only by a declaration of where it goes:
 * what was learnt of that memory may be of a tensor that is no more. */
static piece piece_at(nt_side dst, nt_side src, box shape, size_t offset, bool may_split)
{
    bool from_device = src.place == NT_SIDE_DEVICE;
    uint64_t address = (from_device ? src.address : dst.address) + offset;
    nt_region region = region_of(address);
    piece part = {.offset = offset, .width = shape.width - offset};

    bool fits = region.end - address >= part.width;
    if (!fits && may_split)
        part.width = region.end - address;
    if ((fits || may_split) && (from_device || region.declared)) {
        part.format = region.format;
        part.guessed = region.guessed || (offset && !region.declared);
    }
    if (part.format == NT_NO_FORMAT || !is_aligned(dst, part) || !is_aligned(src, part))
        part = (piece){.offset = offset, .width = part.width};
    return part;
}

static void add_piece(nt_op *op, nt_side dst, nt_side src, box shape, piece part)
{
    if (src.place == NT_SIDE_DEVICE) {
        nt_operand operand = operand_of("src", NT_READ, src, shape, part);
        operand.read_back = dst.place == NT_SIDE_HOST;
        if (operand.read_back && part.format == NT_NO_FORMAT)
            nt_op_unchecked(op, "the format of what it reads back is not known");
        nt_op_add(op, &operand);
    }
    if (dst.place == NT_SIDE_DEVICE) {
        nt_operand operand = operand_of("dst", NT_WRITE, dst, shape, part);
        nt_op_add(op, &operand);
    }
}

static void copy_box(nt_call *call, CUstream stream, nt_side dst, nt_side src, box shape)
{
    if (dst.place != NT_SIDE_DEVICE && src.place != NT_SIDE_DEVICE)
        return;
    nt_op *op = nt_call_inspect(call, NT_SOURCE_COPY, call->hook->name, stream);
    if (!op)
        return;
    bool one_row = shape.height == 1 && shape.depth == 1;
    unsigned count = 0;
    for (size_t offset = 0; offset < shape.width;) {
        piece part = piece_at(dst, src, shape, offset, one_row && ++count < MAX_PIECES);
        op->pairwise |= part.width < shape.width;
        part.position = op->pairwise ? count : 0;
        add_piece(op, dst, src, shape, part);
        offset += part.width;
    }
    nt_inspection_before(&call->inspection);
}

void nt_copy(nt_call *call, CUstream stream, nt_side dst, nt_side src, size_t size)
{
    copy_box(call, stream, dst, src, (box){size, 1, 1});
}

static nt_side pitched(CUmemorytype type, uint64_t base, size_t pitch, size_t layer_pitch,
                       size_t offset)
{
    nt_side side = {.place = type == CU_MEMORYTYPE_HOST ? NT_SIDE_HOST : NT_SIDE_ARRAY};
    if (type == CU_MEMORYTYPE_DEVICE)
        side = nt_side_device(base + offset);
    else if (type == CU_MEMORYTYPE_UNIFIED)
        side = nt_side_unified(base + offset);
    side.row_pitch = pitch;
    side.layer_pitch = layer_pitch;
    return side;
}

/* The driver's structs name their fields alike, with `src` or `dst` in front. */
#define SIDE(copy, end, layer_pitch, layer)                                                        \
    pitched((copy)->end##MemoryType, (copy)->end##Device, (copy)->end##Pitch, layer_pitch,         \
            (copy)->end##XInBytes + (copy)->end##Y * (copy)->end##Pitch + (layer) * (layer_pitch))
#define SIDE_3D(copy, end) SIDE(copy, end, (copy)->end##Pitch *(copy)->end##Height, (copy)->end##Z)

void nt_copy_2d(nt_call *call, CUstream stream, const CUDA_MEMCPY2D *copy)
{
    if (copy)
        copy_box(call, stream, SIDE(copy, dst, 0UL, 0), SIDE(copy, src, 0UL, 0),
                 (box){copy->WidthInBytes, copy->Height, 1});
}

void nt_copy_3d(nt_call *call, CUstream stream, const CUDA_MEMCPY3D *copy)
{
    if (copy)
        copy_box(call, stream, SIDE_3D(copy, dst), SIDE_3D(copy, src),
                 (box){copy->WidthInBytes, copy->Height, copy->Depth});
}

void nt_copy_3d_peer(nt_call *call, CUstream stream, const CUDA_MEMCPY3D_PEER *copy)
{
    if (copy)
        copy_box(call, stream, SIDE_3D(copy, dst), SIDE_3D(copy, src),
                 (box){copy->WidthInBytes, copy->Height, copy->Depth});
}

void nt_copy_waited(const nt_call *call)
{
    const nt_op *op = call->inspection.op;
    nt_stream *stream = call->inspection.stream;
    if (!op || !stream || !op->operands.count || !op->operands.items[0].read_back)
        return;
    nt_lock();
    nt_order_host_waited(&stream->order);
    nt_unlock();
}

void nt_memset(nt_call *call, CUstream stream, uint64_t address, size_t pitch, unsigned value,
               size_t width, size_t height)
{
    nt_op *op = nt_call_inspect(call, NT_SOURCE_MEMSET, call->hook->name, stream);
    if (!op)
        return;
    nt_side dst = {.place = NT_SIDE_DEVICE, .address = address, .row_pitch = pitch};
    nt_operand operand =
        operand_of("dst", NT_WRITE, dst, (box){width, height, 1}, (piece){.width = width});
    operand.unscanned = value == 0;
    nt_op_add(op, &operand);
    nt_op_add_number(op, "value", value);
    nt_inspection_before(&call->inspection);
}
