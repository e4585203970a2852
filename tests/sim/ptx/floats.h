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

/* Much here is inline and free of branches, so that loops over lanes vectorise. */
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

enum {
    F64_MANTISSA_BITS = 52,
    F64_BIAS = 1023
};

static inline double power_of_two(int exponent)
{
    return f64_value((uint64_t)(exponent + F64_BIAS) << F64_MANTISSA_BITS);
}

static inline int exponent_bias(const data_type *type)
{
    return (1 << (type->exponent_bits - 1)) - 1;
}

static inline uint64_t padding_bits(const data_type *type)
{
    return type->bits - 1 - type->exponent_bits - type->mantissa_bits;
}

/* A float's exponent and mantissa fields, read as one integer. */
static inline uint64_t magnitude_of(const data_type *type, uint64_t bits)
{
    return (bits & type->mask >> 1) >> padding_bits(type);
}

/* Puts the fields where a double has them, and makes up for the difference in bias. That is exact
 * for subnormals too, and for any type, though f32 and f64 have quicker ways. */
static inline double widen(const data_type *type, uint64_t bits)
{
    uint64_t magnitude = magnitude_of(type, bits);
    uint64_t fields = magnitude << (uint64_t)(F64_MANTISSA_BITS - type->mantissa_bits);
    uint64_t finite = f64_bits(f64_value(fields) * power_of_two(F64_BIAS - exponent_bias(type)));
    uint64_t special = fields | f64_bits(__builtin_inf());

    return f64_value((magnitude < type->overflow ? finite : special) |
                     bits >> (uint64_t)(type->bits - 1) << 63);
}

/* Encoding rounds in the host's current mode. */
uint64_t narrow_encode(const data_type *type, double value, unsigned flags);

/* These two take any type of KIND_FLOAT. */
static inline double float_decode(const data_type *type, uint64_t bits, unsigned flags)
{
    if (type->kind == KIND_F32)
        return f32_decode(bits, flags);
    if (type->kind == KIND_F64)
        return f64_value(bits);
    if (flags & FLAG_FTZ && magnitude_of(type, bits) >> type->mantissa_bits == 0)
        bits &= ~(type->mask >> 1);
    return widen(type, bits);
}

static inline uint64_t float_encode(const data_type *type, double value, unsigned flags)
{
    if (flags & FLAG_SAT)
        value = value > 0 ? __builtin_fmin(value, 1) : 0;
    if (flags & FLAG_RELU && value <= 0)
        value = 0;
    if (type->kind == KIND_F32)
        return f32_encode((float)value, flags);
    return type->kind == KIND_F64 ? f64_bits(value) : narrow_encode(type, value, flags);
}

/* A literal as an operand or initialiser of the given type. */
uint64_t number_bits(numeral literal, const data_type *type);

#endif
