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

DEVICE Row find_row(const nt_device_job &job, unsigned bytes, uint64_t index)
{
    uint64_t inner = 0;
#pragma unroll 1
    for (unsigned dim = job.rank - 1; dim > 0; dim--)
        inner += take_digit(index, job.rows.inner_sizes[dim - 1]) * job.rows.strides[dim];

    uint64_t offset = index * job.rows.strides[0] + inner;
    if (!job.indirect)
        return {job.address + offset * bytes, offset};
    uint64_t pointer = load_element(job.address + index * sizeof(uint64_t), sizeof(uint64_t));
    return {pointer + inner * bytes, offset};
}

// Calls visit(address, length in bytes, row) for this thread's share of the slots. Neighbouring
// threads take neighbouring slots, so that short rows are coalesced too.
template <class Visit>
DEVICE void for_each_slot(const nt_device_job &job, unsigned bytes, Crew crew, Visit visit)
{
    // The last threads go first, since the first ones are the likeliest to have had a tile more.
    uint64_t index = crew.threads - 1 - crew.thread;
#pragma unroll 1
    for (; index < job.rows.slots; index += crew.threads) {
        uint64_t slot = index;
        Row row = {job.address, 0};
        if (job.rank > 0) {
            uint64_t row_index = index;
            slot = job.rows.slots_per_row == 1 ? 0 : take_digit(row_index, job.rows.slots_per_row);
            row = find_row(job, bytes, row_index);
        }

        unsigned misalignment = row.address % NT_VECTOR_BYTES;
        if (slot > 0 || misalignment == 0) // it comes after the tiles
            slot += uint64_t{job.rows.tiles_per_row} * NT_TILE_VECTORS;
        uint64_t aligned = row.address - misalignment + slot * NT_VECTOR_BYTES;
        uint64_t begin = max(aligned, row.address);
        uint64_t end = min(aligned + NT_VECTOR_BYTES, row.address + job.run * bytes);
        if (begin < end)
            visit(begin, unsigned(end - begin), row);
    }
}

template <nt_format Format, class Tally, class Offset>
DEVICE void add_elements(Tally &tally, uint64_t address, unsigned count, Offset offset)
{
    constexpr unsigned BYTES = Lanes<Format>::BYTES;
#pragma unroll 1
    for (; count > 0; count--, address += BYTES, offset++)
        tally.add_element(load_element(address, BYTES), offset);
}

template <nt_format Format>
DEVICE void scan_tiles(const nt_device_job &job, Crew crew, FloatTally<Format, uint64_t> &tally)
{
    constexpr unsigned BYTES = Lanes<Format>::BYTES;
    unsigned warps = crew.threads / NT_WARP, per_row = job.rows.tiles_per_row;

    for (unsigned index = crew.thread / NT_WARP; index < job.rows.tiles;) {
        unsigned row_index = job.rank > 0 ? index / per_row : 0;
        Row row = job.rank > 0 ? find_row(job, BYTES, row_index) : Row{job.address, 0};
        unsigned first = row_index * per_row, end = first + per_row;

        unsigned lead =
            (0 - row.address) % NT_VECTOR_BYTES + threadIdx.x % NT_WARP * NT_VECTOR_BYTES;
#pragma unroll 1
        do {
            uint64_t distance = uint64_t{index - first} * NT_TILE_BYTES + lead;
            tally.add_batch(Batch<Format>::load(row.address + distance, NT_LOADS_IN_FLIGHT),
                            row.offset + distance / BYTES);
            index += warps;
        } while (index < end);
    }
}

template <nt_format Format> DEVICE Findings scan_floats(const nt_device_job &job, Crew crew)
{
    constexpr unsigned BYTES = Lanes<Format>::BYTES;
    FloatTally<Format, uint64_t> tally;
    scan_tiles(job, crew, tally);
    for_each_slot(job, BYTES, crew, [&](uint64_t address, unsigned length, Row row) {
        uint64_t offset = row.offset + (address - row.address) / BYTES;
        if (length == NT_VECTOR_BYTES) {
            typename Lanes<Format>::Word words[Lanes<Format>::VECTOR_WORDS];
            load_vector(address, words);
            tally.add_vector(words, offset);
        } else {
            add_elements<Format>(tally, address, length / BYTES, offset);
        }
    });
    return tally.findings();
}

DEVICE Findings scan_integers(const nt_device_job &job, nt_layout layout, Crew crew)
{
    IntegerTally tally;
    for_each_slot(job, layout.bytes, crew, [&](uint64_t address, unsigned length, Row) {
#pragma unroll 1
        for (unsigned byte = 0; byte < length; byte += layout.bytes)
            tally.add(nt_ordinal(layout, load_element(address + byte, layout.bytes)));
    });
    return tally.findings();
}
