// Compares the floats in a word all at once, by their bits.
#pragma once

#include <type_traits>

#include "kernels/job.h"

#define DEVICE __device__ __forceinline__

NT_CONSTANT nt_layout layout_of(nt_format format)
{
    constexpr nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;
    return layouts[format];
}

// A word holds COUNT elements, in lanes. "Flags" are a word in which each lane's top bit answers a
// question about that lane, and the other bits mean nothing.
template <nt_format Format> struct Lanes {
    static constexpr unsigned BYTES = layout_of(Format).bytes;
    using Word = std::conditional_t<BYTES == 8, uint64_t, uint32_t>;

    static constexpr unsigned BITS = 8 * BYTES, WORD_BITS = 8 * sizeof(Word);
    static constexpr unsigned COUNT = WORD_BITS / BITS;
    static constexpr unsigned VECTOR_WORDS = NT_VECTOR_BYTES / sizeof(Word);
    static constexpr unsigned VECTOR_ELEMENTS = NT_VECTOR_BYTES / BYTES;

    static constexpr Word SIGN = nt_sign_bit(layout_of(Format));
    static constexpr Word FIRST_LANE = SIGN | (SIGN - 1);
    static constexpr Word ONES = ~Word{0} / FIRST_LANE; // 1 in each lane
    static constexpr Word SIGNS = SIGN * ONES;

    static constexpr Word LEAST_NORMAL = nt_normal_magnitude(layout_of(Format));
    static constexpr Word LIMIT = nt_limit_magnitude(layout_of(Format));
    static constexpr Word LEAST_NAN = nt_nan_magnitude(layout_of(Format));

    // Flags the lanes of at least this magnitude. With the signs gone, no sum leaves its lane.
    static DEVICE Word reach(Word word, Word magnitude)
    {
        return (word & ~SIGNS) + (SIGN - magnitude) * ONES;
    }

    static DEVICE Word as_ones(Word flags)
    {
        return (flags & SIGNS) >> (BITS - 1);
    }

    static DEVICE Word as_mask(Word flags)
    {
        return as_ones(flags) * FIRST_LANE;
    }

    // The sum of the lanes, which must fit one lane.
    static DEVICE uint32_t sum(Word word)
    {
        return uint32_t(word * ONES >> (WORD_BITS - BITS));
    }

    // Bit i is lane i's flag. The product moves each flag to its place among the top bits.
    static DEVICE uint32_t as_bit_set(Word flags)
    {
        Word moves = 0;
        for (unsigned lane = 0; lane < COUNT; lane++)
            moves |= Word{1} << (WORD_BITS - COUNT + lane - lane * BITS);
        return uint32_t(as_ones(flags) * moves >> (WORD_BITS - COUNT));
    }
};

template <nt_format Format> struct alignas(NT_VECTOR_BYTES) Vector {
    typename Lanes<Format>::Word words[Lanes<Format>::VECTOR_WORDS];

    static DEVICE Vector load(uint64_t address)
    {
        if constexpr (Lanes<Format>::BYTES == 8) {
            ulonglong2 loaded = __ldg(reinterpret_cast<const ulonglong2 *>(address));
            return {{loaded.x, loaded.y}};
        } else {
            uint4 loaded = __ldg(reinterpret_cast<const uint4 *>(address));
            return {{loaded.x, loaded.y, loaded.z, loaded.w}};
        }
    }
};

// One thread's vectors of a tile. They lie a warp's width apart, so that each load is coalesced.
template <nt_format Format> struct Batch {
    static constexpr unsigned STEP_ELEMENTS = NT_WARP * Lanes<Format>::VECTOR_ELEMENTS;

    Vector<Format> vectors[NT_LOADS_IN_FLIGHT];

    static DEVICE Batch load(uint64_t address, unsigned count = NT_LOADS_IN_FLIGHT)
    {
        Batch batch = {};
#pragma unroll
        for (unsigned index = 0; index < NT_LOADS_IN_FLIGHT; index++) {
            if (index < count)
                batch.vectors[index] =
                    Vector<Format>::load(address + index * NT_WARP * NT_VECTOR_BYTES);
        }
        return batch;
    }

    // Registers cannot be indexed, so the vectors queue up for one copy of the tally's code.
    template <class Tally>
    DEVICE void add_each_to(Tally &tally, uint64_t offset, unsigned count = NT_LOADS_IN_FLIGHT)
    {
#pragma unroll 1
        for (; count > 0; count--, offset += STEP_ELEMENTS) {
            tally.add_vector(vectors[0], offset);
#pragma unroll
            for (unsigned index = 1; index < NT_LOADS_IN_FLIGHT; index++)
                vectors[index - 1] = vectors[index];
        }
    }
};

DEVICE uint64_t load_element(uint64_t address, unsigned bytes)
{
    if (bytes == 1)
        return __ldg(reinterpret_cast<const uint8_t *>(address));
    if (bytes == 2)
        return __ldg(reinterpret_cast<const uint16_t *>(address));
    if (bytes == 4)
        return __ldg(reinterpret_cast<const uint32_t *>(address));
    return __ldg(reinterpret_cast<const unsigned long long *>(address));
}
