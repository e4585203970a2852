/* Converts between the bits of every float type and the host's numbers. */
#include "tests/sim/ptx/floats.h"

#include <fenv.h>
#include <math.h>

enum {
    F64_MANTISSA_BITS = 52,
    F64_BIAS = 1023
};

static double power_of_two(int exponent)
{
    return f64_value((uint64_t)(exponent + F64_BIAS) << F64_MANTISSA_BITS);
}

/* A narrow float's "magnitude" is its exponent and mantissa fields, read as one integer. */
static int magnitude_bits(const data_type *type)
{
    return type->exponent_bits + type->mantissa_bits;
}

static int padding_bits(const data_type *type)
{
    return (int)type->bits - 1 - magnitude_bits(type);
}

static int least_exponent(const data_type *type)
{
    return 2 - (1 << (type->exponent_bits - 1));
}

static uint64_t nan_magnitude(const data_type *type)
{
    return low_bits(magnitude_bits(type));
}

/* The first magnitude that is not finite: Inf, or NaN where there is no Inf. */
static uint64_t overflow_magnitude(const data_type *type)
{
    return type->lacks_infinity ? nan_magnitude(type)
                                : low_bits(type->exponent_bits) << type->mantissa_bits;
}

static double magnitude_value(const data_type *type, uint64_t magnitude, unsigned flags)
{
    int exponent_field = (int)(magnitude >> type->mantissa_bits);
    int64_t mantissa = (int64_t)(magnitude & low_bits(type->mantissa_bits));
    int subnormal_unit = least_exponent(type) - type->mantissa_bits;

    if (magnitude >= overflow_magnitude(type))
        return mantissa ? NAN : INFINITY;
    if (exponent_field == 0)
        return flags & FLAG_FTZ ? 0 : (double)mantissa * power_of_two(subnormal_unit);
    mantissa += 1LL << type->mantissa_bits;
    return (double)mantissa * power_of_two(subnormal_unit + exponent_field - 1);
}

static double narrow_decode(const data_type *type, uint64_t bits, unsigned flags)
{
    uint64_t magnitude = bits >> padding_bits(type) & low_bits(magnitude_bits(type));
    uint64_t sign = bits >> (type->bits - 1) << 63;

    return f64_value(f64_bits(magnitude_value(type, magnitude, flags)) | sign);
}

/* Counts the value in units of its last place. A carry out of the mantissa raises the exponent. */
static uint64_t rounded_magnitude(const data_type *type, double value, unsigned flags)
{
    int exponent = (int)(f64_bits(fabs(value)) >> F64_MANTISSA_BITS) - F64_BIAS;

    if (exponent < least_exponent(type))
        exponent = least_exponent(type);
    double units = value * power_of_two(type->mantissa_bits - exponent);
    units = flags & FLAG_TIES_AWAY ? round(units) : nearbyint(units);
    return ((uint64_t)(exponent - least_exponent(type)) << type->mantissa_bits) +
           (uint64_t)(int64_t)fabs(units);
}

static bool rounds_toward_zero(double value)
{
    int mode = fegetround();

    return mode == FE_TOWARDZERO || mode == (value < 0 ? FE_UPWARD : FE_DOWNWARD);
}

static uint64_t narrow_encode(const data_type *type, double value, unsigned flags)
{
    if (isnan(value))
        return nan_magnitude(type) << padding_bits(type);

    uint64_t overflow = overflow_magnitude(type);
    uint64_t magnitude = isinf(value) ? overflow : rounded_magnitude(type, value, flags);

    if (magnitude >= overflow) {
        bool stays_finite = flags & FLAG_SATFINITE || (!isinf(value) && rounds_toward_zero(value));
        magnitude = overflow - stays_finite;
    }
    if (flags & FLAG_FTZ && magnitude >> type->mantissa_bits == 0)
        magnitude = 0;
    return f64_bits(value) >> 63 << (type->bits - 1) | magnitude << padding_bits(type);
}

double float_decode(const data_type *type, uint64_t bits, unsigned flags)
{
    if (type->kind == KIND_F32)
        return f32_decode(bits, flags);
    return type->kind == KIND_F64 ? f64_value(bits) : narrow_decode(type, bits, flags);
}

uint64_t float_encode(const data_type *type, double value, unsigned flags)
{
    if (flags & FLAG_SAT)
        value = value > 0 ? fmin(value, 1) : 0;
    if (flags & FLAG_RELU && value <= 0)
        value = 0;
    if (type->kind == KIND_F32)
        return f32_encode((float)value, flags);
    return type->kind == KIND_F64 ? f64_bits(value) : narrow_encode(type, value, flags);
}

uint64_t number_bits(numeral literal, const data_type *type)
{
    if (literal.kind == NUMBER_F64 && type->kind == KIND_F32)
        return float_encode(type, f64_value(literal.bits), 0);
    if (literal.kind == NUMBER_F32 && type->kind == KIND_F64)
        return float_encode(type, f32_value(literal.bits), 0);
    return literal.bits;
}
