// The least and greatest of many packed floats.
//
// Finite floats of every format sort as their sign and magnitude do, so the bf16, fp32 and fp64
// instructions serve all formats. Those instructions pick one operand's bits and pass over a NaN,
// such as all ones. They are written in PTX so that no compiler option can make them flush.
#pragma once

#include "kernels/lanes.cuh"

enum class End {
    LEAST,
    GREATEST
};

template <End end> DEVICE uint64_t pick_fp64(uint64_t first, uint64_t second)
{
    double a = __longlong_as_double(first), b = __longlong_as_double(second), picked;
    if constexpr (end == End::LEAST)
        asm("min.f64 %0, %1, %2;" : "=d"(picked) : "d"(a), "d"(b));
    else
        asm("max.f64 %0, %1, %2;" : "=d"(picked) : "d"(a), "d"(b));
    return __double_as_longlong(picked);
}

template <End end> DEVICE uint32_t pick_fp32(uint32_t first, uint32_t second)
{
    float a = __uint_as_float(first), b = __uint_as_float(second), picked;
    if constexpr (end == End::LEAST)
        asm("min.f32 %0, %1, %2;" : "=f"(picked) : "f"(a), "f"(b));
    else
        asm("max.f32 %0, %1, %2;" : "=f"(picked) : "f"(a), "f"(b));
    return __float_as_uint(picked);
}

template <End end> DEVICE uint32_t pick_bf16_pair(uint32_t first, uint32_t second)
{
#if __CUDA_ARCH__ >= 800
    uint32_t picked;
    if constexpr (end == End::LEAST)
        asm("min.bf16x2 %0, %1, %2;" : "=r"(picked) : "r"(first), "r"(second));
    else
        asm("max.bf16x2 %0, %1, %2;" : "=r"(picked) : "r"(first), "r"(second));
    return picked;
#else
    // A bf16 is the top of an fp32, whose lower bits only break ties.
    uint32_t high = pick_fp32<end>(first, second);
    uint32_t low = pick_fp32<end>(first << 16, second << 16);
    return __byte_perm(low, high, 0x7632);
#endif
}

template <nt_format Format, End end> class Extreme
{
    using L = Lanes<Format>;
    using Word = typename L::Word;

    Word best = ~Word{0};

    DEVICE void pick(Word word)
    {
        if constexpr (L::BYTES == 8)
            best = pick_fp64<end>(best, word);
        else if constexpr (L::BYTES == 4)
            best = pick_fp32<end>(best, word);
        else
            best = pick_bf16_pair<end>(best, word);
    }

  public:
    // Each lane must be finite, or all ones to be passed over.
    DEVICE void add(Word word)
    {
        if constexpr (L::BYTES == 1) { // a byte twice over makes a bf16 that sorts as it does
            pick(__byte_perm(word, 0, 0x1100));
            pick(__byte_perm(word, 0, 0x3322));
        } else {
            pick(word);
        }
    }

    // Means nothing unless a finite element was added.
    DEVICE int64_t ordinal() const
    {
        Word top = best;
        if constexpr (L::BYTES <= 2)
            top = pick_bf16_pair<end>(best, __byte_perm(best, 0, 0x1032));
        constexpr nt_layout layout = layout_of(Format);
        return nt_ordinal(layout, top >> (L::WORD_BITS - L::BITS));
    }
};
