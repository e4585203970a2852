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

template <class Word> DEVICE void load_vector(uint64_t address, Word *words)
{
    using Vector = std::conditional_t<sizeof(Word) == 8, ulonglong2, uint4>;
    Vector vector = __ldg(reinterpret_cast<const Vector *>(address));
    words[0] = vector.x;
    words[1] = vector.y;
    if constexpr (sizeof(Word) == 4) {
        words[2] = vector.z;
        words[3] = vector.w;
    }
}

// One thread's vectors of a tile. They lie a warp's width apart, so that each load is coalesced.
template <nt_format Format> struct Batch {
    using L = Lanes<Format>;
    static constexpr unsigned WORDS = NT_LOADS_IN_FLIGHT * L::VECTOR_WORDS;
    static constexpr unsigned STEP_ELEMENTS = NT_WARP * L::VECTOR_ELEMENTS;

    typename L::Word words[WORDS];

    static DEVICE Batch load(uint64_t address, unsigned count)
    {
        Batch batch = {};
#pragma unroll
        for (unsigned index = 0; index < NT_LOADS_IN_FLIGHT; index++) {
            if (index < count)
                load_vector(address + index * STEP_ELEMENTS * L::BYTES,
                            &batch.words[index * L::VECTOR_WORDS]);
        }
        return batch;
    }

    // Calls visit(words, offset) for each vector. Registers cannot be indexed, so the vectors queue
    // up for one copy of its code.
    template <class Offset, class Visit>
    DEVICE void for_each(unsigned count, Offset offset, Visit visit)
    {
#pragma unroll 1
        for (; count > 0; count--, offset += STEP_ELEMENTS) {
            visit(words, offset);
#pragma unroll
            for (unsigned index = L::VECTOR_WORDS; index < WORDS; index++)
                words[index - L::VECTOR_WORDS] = words[index];
        }
    }
};
