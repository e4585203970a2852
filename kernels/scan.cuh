// Walks a view of any strides and alignment, reading no byte outside its elements.
#pragma once

#include "kernels/tally.cuh"

// The threads that share one job.
struct Crew {
    unsigned thread, threads;
};

// Takes the lowest digit off `number`. Dividing costs several times less in 32 bits.
DEVICE uint64_t take_digit(uint64_t &number, uint64_t base)
{
    uint64_t whole = number;
    number = (whole | base) >> 32 ? whole / base : uint32_t(whole) / uint32_t(base);
    return whole - number * base;
}

struct Row {
    uint64_t address;
    uint64_t offset; // in elements, as the view numbers them
};

// Finds the row of a piece, where every row has `per_row`, and makes `piece` count from that row.
DEVICE Row find_row(const nt_device_job &job, unsigned bytes, uint64_t per_row, uint64_t &piece)
{
    if (job.rank == 0)
        return {job.address, 0};

    uint64_t index = piece, inner = 0;
    piece = per_row == 1 ? 0 : take_digit(index, per_row);
#pragma unroll 1
    for (unsigned dim = job.rank - 1; dim > 0; dim--)
        inner += take_digit(index, job.grid.sizes[dim]) * job.grid.strides[dim];

    uint64_t offset = index * job.grid.strides[0] + inner;
    if (!job.indirect)
        return {job.address + offset * bytes, offset};
    uint64_t pointer = load_element(job.address + index * sizeof(uint64_t), sizeof(uint64_t));
    return {pointer + inner * bytes, offset};
}

// Calls visit(address, length in bytes, row) for this thread's share of the slots that no tile
// covers. Neighbouring threads take neighbouring slots, so that short rows are coalesced too.
template <class Visit>
DEVICE void for_each_slot(const nt_device_job &job, nt_layout layout, Crew crew, Visit visit)
{
    nt_row_cut cut = nt_cut_row(&job, layout);
    uint64_t slots = job.rows * cut.slots;

    // The last threads go first, since the first ones are the likeliest to have had a tile more.
#pragma unroll 1
    for (uint64_t index = (crew.threads - 1 - crew.thread); index < slots; index += crew.threads) {
        uint64_t slot = index;
        Row row = find_row(job, layout.bytes, cut.slots, slot);
        unsigned misalignment = row.address % NT_VECTOR_BYTES;
        if (slot > 0 || misalignment == 0) // it comes after the tiles
            slot += cut.tiles * NT_TILE_VECTORS;

        uint64_t aligned = row.address - misalignment + slot * NT_VECTOR_BYTES;
        uint64_t begin = max(aligned, row.address);
        uint64_t end = min(aligned + NT_VECTOR_BYTES, row.address + job.run * layout.bytes);
        if (begin < end)
            visit(begin, unsigned(end - begin), row);
    }
}

template <nt_format Format, class Tally>
DEVICE void add_elements(Tally &tally, uint64_t address, unsigned count, uint64_t offset)
{
    constexpr unsigned BYTES = Lanes<Format>::BYTES;
#pragma unroll 1
    for (; count > 0; count--, address += BYTES, offset++)
        tally.add_element(load_element(address, BYTES), offset);
}

template <nt_format Format>
DEVICE void scan_tiles(const nt_device_job &job, Crew crew, FloatTally<Format> &tally)
{
    constexpr nt_layout layout = layout_of(Format);
    constexpr unsigned TILE_BYTES = NT_TILE_VECTORS * NT_VECTOR_BYTES;
    uint64_t per_row = nt_cut_row(&job, layout).tiles, tiles = job.rows * per_row;
    unsigned warps = crew.threads / NT_WARP, lane = crew.thread % NT_WARP;

    for (uint64_t index = crew.thread / NT_WARP; index < tiles;) {
        uint64_t tile = index;
        Row row = find_row(job, layout.bytes, per_row, tile);
        uint64_t aligned = row.address + (0 - row.address) % NT_VECTOR_BYTES;
        uint64_t address = aligned + tile * TILE_BYTES + lane * NT_VECTOR_BYTES;
        uint64_t end = aligned + per_row * TILE_BYTES;
#pragma unroll 1
        do {
            uint64_t offset = row.offset + (address - row.address) / layout.bytes;
            tally.add_batch(Batch<Format>::load(address), offset);
            address += warps * TILE_BYTES;
            index += warps;
        } while (address < end);
    }
}

template <nt_format Format>
DEVICE void scan_floats(const nt_device_job &job, Crew crew, Findings &findings)
{
    constexpr nt_layout layout = layout_of(Format);
    constexpr unsigned BYTES = layout.bytes;
    FloatTally<Format> tally;
    scan_tiles(job, crew, tally);
    for_each_slot(job, layout, crew, [&](uint64_t address, unsigned length, Row row) {
        uint64_t offset = row.offset + (address - row.address) / BYTES;
        if (length == NT_VECTOR_BYTES)
            tally.add_vector(Vector<Format>::load(address), offset);
        else
            add_elements<Format>(tally, address, length / BYTES, offset);
    });
    tally.report(findings);
}

DEVICE void scan_integers(const nt_device_job &job, nt_layout layout, Crew crew, Findings &findings)
{
    IntegerTally tally;
    for_each_slot(job, layout, crew, [&](uint64_t address, unsigned length, Row) {
#pragma unroll 1
        for (unsigned byte = 0; byte < length; byte += layout.bytes)
            tally.add(nt_ordinal(layout, load_element(address + byte, layout.bytes)));
    });
    tally.report(findings);
}
