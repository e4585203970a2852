/* Rounds the host's numbers to the narrow float types. */
#include "tests/sim/ptx/floats.h"

#include <fenv.h>
#include <math.h>

/* Counts the value in units of its last place. A carry out of the mantissa raises the exponent. */
static uint64_t rounded_magnitude(const data_type *type, double value, unsigned flags)
{
    int least_exponent = 1 - exponent_bias(type);
    int exponent = (int)(f64_bits(fabs(value)) >> F64_MANTISSA_BITS) - F64_BIAS;

    if (exponent < least_exponent)
        exponent = least_exponent;
    double units = value * power_of_two(type->mantissa_bits - exponent);
    units = flags & FLAG_TIES_AWAY ? round(units) : nearbyint(units);
    return ((uint64_t)(exponent - least_exponent) << type->mantissa_bits) +
           (uint64_t)(int64_t)fabs(units);
}

static bool rounds_toward_zero(double value)
{
    int mode = fegetround();

    return mode == FE_TOWARDZERO || mode == (value < 0 ? FE_UPWARD : FE_DOWNWARD);
}

uint64_t narrow_encode(const data_type *type, double value, unsigned flags)
{
    if (isnan(value))
        return magnitude_of(type, UINT64_MAX) << padding_bits(type);

    uint64_t magnitude = isinf(value) ? type->overflow : rounded_magnitude(type, value, flags);

    if (magnitude >= type->overflow) {
        bool stays_finite = flags & FLAG_SATFINITE || (!isinf(value) && rounds_toward_zero(value));
        magnitude = type->overflow - stays_finite;
    }
    if (flags & FLAG_FTZ && magnitude >> type->mantissa_bits == 0)
        magnitude = 0;
    return f64_bits(value) >> 63 << (type->bits - 1) | magnitude << padding_bits(type);
}

uint64_t number_bits(numeral literal, const data_type *type)
{
    if (literal.kind == NUMBER_F64 && type->kind == KIND_F32)
        return float_encode(type, f64_value(literal.bits), 0);
    if (literal.kind == NUMBER_F32 && type->kind == KIND_F64)
        return float_encode(type, f32_value(literal.bits), 0);
    return literal.bits;
}
