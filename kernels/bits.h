/* What an element's bits mean, for the host and the device alike. It is all integer arithmetic, so
 * that no rounding mode or flush-to-zero setting changes a result, and no flag is raised. */
#ifndef NT_BITS_H
#define NT_BITS_H

#include <string.h>

#include "kernels/format.h"

#ifdef __CUDACC__
#define NT_INLINE   static __host__ __device__ __forceinline__
#define NT_CONSTANT NT_INLINE constexpr
#else
#define NT_INLINE   static inline __attribute__((always_inline))
#define NT_CONSTANT NT_INLINE
#endif

/* A row of the format table. */
typedef struct {
    unsigned bytes, exponent_bits, mantissa_bits;
    nt_encoding encoding;
} nt_layout;

#define NT_LAYOUT_ROW(id, name, ...) {__VA_ARGS__},
#define NT_LAYOUTS                                                                                 \
    {                                                                                              \
        {1, 0, 0, NT_UNSIGNED}, NT_FORMATS(NT_LAYOUT_ROW)                                          \
    }

NT_CONSTANT bool nt_is_float(nt_layout layout)
{
    return layout.exponent_bits != 0;
}

NT_CONSTANT uint64_t nt_sign_bit(nt_layout layout)
{
    return (uint64_t)1 << (8 * layout.bytes - 1);
}

/* A float's magnitude is its bits less the sign. This is the least normal one. */
NT_CONSTANT uint64_t nt_normal_magnitude(nt_layout layout)
{
    return (uint64_t)1 << layout.mantissa_bits;
}

/* The greatest finite magnitude. */
NT_CONSTANT uint64_t nt_limit_magnitude(nt_layout layout)
{
    uint64_t non_finite = layout.encoding == NT_IEEE ? nt_normal_magnitude(layout) : 1;
    return nt_sign_bit(layout) - 1 - non_finite;
}

/* The least magnitude of a NaN. What lies between this and the limit is Inf. */
NT_CONSTANT uint64_t nt_nan_magnitude(nt_layout layout)
{
    return nt_limit_magnitude(layout) + (layout.encoding == NT_IEEE ? 2 : 1);
}

/* An element's ordinal sorts as its value does: an integer's is its value, and a float's is its
 * magnitude with its sign. */
NT_CONSTANT int64_t nt_ordinal(nt_layout layout, uint64_t bits)
{
    uint64_t sign = nt_sign_bit(layout);
    if (layout.encoding == NT_UNSIGNED || !(bits & sign))
        return (int64_t)bits;
    return nt_is_float(layout) ? -(int64_t)(bits - sign) : (int64_t)(bits | ~(sign - 1));
}

NT_INLINE int nt_highest_bit(uint64_t value)
{
#ifdef __CUDA_ARCH__
    return 63 - __clzll((long long)value);
#else
    return 63 - __builtin_clzll(value);
#endif
}

/* The bits of the double nearest to significand * 2^exponent, which must be in the normal range. */
NT_INLINE uint64_t nt_double_bits(uint64_t significand, int exponent)
{
    int top = nt_highest_bit(significand);
    uint64_t aligned = significand << (63 - top);
    uint64_t kept = aligned >> 11;
    bool round_up = (aligned & 0x7FF) + (kept & 1) > 0x400;
    /* The leading one of `kept` is the last step of the exponent's bias. */
    return ((uint64_t)(1022 + top + exponent) << 52) + kept + round_up;
}

NT_INLINE uint64_t nt_magnitude_as_double_bits(nt_layout layout, uint64_t magnitude)
{
    if (magnitude == 0 || (nt_is_float(layout) && layout.bytes == sizeof(double)))
        return magnitude;
    if (!nt_is_float(layout))
        return nt_double_bits(magnitude, 0);

    int bias = (1 << (layout.exponent_bits - 1)) - 1;
    int field = (int)(magnitude >> layout.mantissa_bits);
    int steps = field ? field - 1 : 0; /* subnormals are spaced as the least normals are */
    uint64_t significand = magnitude - ((uint64_t)steps << layout.mantissa_bits);
    return nt_double_bits(significand, steps + 1 - bias - (int)layout.mantissa_bits);
}

/* The finite value that has this ordinal; never -0. */
NT_INLINE double nt_ordinal_value(nt_layout layout, int64_t ordinal)
{
    uint64_t magnitude = ordinal < 0 ? 0 - (uint64_t)ordinal : (uint64_t)ordinal;
    uint64_t bits = nt_magnitude_as_double_bits(layout, magnitude) | (uint64_t)(ordinal < 0) << 63;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
