/* Converts between the bits of every float type and the host's numbers. */
#ifndef SIM_PTX_FLOATS_H
#define SIM_PTX_FLOATS_H

#include "tests/sim/ptx/types.h"

/* The modifiers that bear on floats. They share an instruction's flags with the others. */
enum {
    FLAG_FTZ = 1 << 0,       /* subnormals count as zero */
    FLAG_SAT = 1 << 1,       /* clamp to [0, 1], or an integer to its type's range */
    FLAG_RELU = 1 << 2,      /* clamp to [0, Inf] */
    FLAG_SATFINITE = 1 << 3, /* clamp to the finite values */
    FLAG_TIES_AWAY = 1 << 4,
};

#define F32_SIGN      0x80000000U
#define F32_EXPONENT  0x7f800000U
#define F32_QUIET_NAN 0x7fffffffU /* the only NaN that the device's arithmetic gives */

typedef union {
    uint32_t bits;
    float value;
} f32_view;

typedef union {
    uint64_t bits;
    double value;
} f64_view;

static inline float f32_value(uint64_t bits)
{
    return (f32_view){.bits = (uint32_t)bits}.value;
}

static inline uint32_t f32_bits(float value)
{
    return (f32_view){.value = value}.bits;
}

static inline double f64_value(uint64_t bits)
{
    return (f64_view){.bits = bits}.value;
}

static inline uint64_t f64_bits(double value)
{
    return (f64_view){.value = value}.bits;
}

/* The f32 functions are inline and use no branches, so that loops over lanes vectorise. */
static inline uint32_t f32_flush(uint32_t bits, unsigned flags)
{
    uint32_t kept_of_subnormal = flags & FLAG_FTZ ? F32_SIGN : UINT32_MAX;

    return bits & F32_EXPONENT ? bits : bits & kept_of_subnormal;
}

static inline float f32_decode(uint64_t bits, unsigned flags)
{
    return f32_value(f32_flush((uint32_t)bits, flags));
}

/* Leaves clamping to float_encode. */
static inline uint32_t f32_encode(float value, unsigned flags)
{
    return __builtin_isnan(value) ? F32_QUIET_NAN : f32_flush(f32_bits(value), flags);
}

/* For any type of KIND_FLOAT. Encoding rounds in the host's current mode. */
double float_decode(const data_type *type, uint64_t bits, unsigned flags);
uint64_t float_encode(const data_type *type, double value, unsigned flags);

/* A literal as an operand or initialiser of the given type. */
uint64_t number_bits(numeral literal, const data_type *type);

#endif
