/* Conversions between types. Rounding follows the host's mode, which the decoder has arranged. */
#include <math.h>

#include "tests/sim/ptx/instructions/lanes.h"

static uint64_t largest(const data_type *type)
{
    return type->mask ^ type->sign;
}

static uint64_t least(const data_type *type)
{
    return -type->sign;
}

static uint64_t saturated(const data_type *to, const data_type *from, uint64_t bits)
{
    uint64_t value = extend(from, bits);

    if (bits & from->sign)
        return (int64_t)value < (int64_t)least(to) ? least(to) : value;
    return value > largest(to) ? largest(to) : value;
}

/* An f32 is rounded straight from the integer, which a double may not hold. */
static uint64_t integer_as_float(const instruction *in, uint64_t bits)
{
    uint64_t value = extend(in->source_type, bits);
    bool is_signed = in->source_type->sign != 0;

    if (in->type->kind == KIND_F32)
        return float_encode(in->type, is_signed ? (float)(int64_t)value : (float)value, in->flags);
    return float_encode(in->type, is_signed ? (double)(int64_t)value : (double)value, in->flags);
}

/* In a conversion, `.ftz` concerns only f32. */
static unsigned flags_for(const instruction *in, const data_type *type)
{
    return type->kind == KIND_F32 ? in->flags : in->flags & ~FLAG_FTZ;
}

static double source_value(const instruction *in, const data_type *from, uint64_t bits)
{
    double value = float_decode(from, bits, flags_for(in, from));

    return in->flags & FLAG_INTEGRAL ? nearbyint(value) : value;
}

static uint64_t float_as_integer(const instruction *in, uint64_t bits)
{
    const data_type *to = in->type;
    double value = source_value(in, in->source_type, bits);

    if (isnan(value)) {
        bool gives_top_bit = in->source_type->kind == KIND_F64 || to->bits == 64;
        return gives_top_bit ? extend(to, 1ULL << (to->bits - 1)) : 0;
    }
    if (value >= ldexp(1, (int)to->bits - (to->sign != 0)))
        return largest(to);
    if (value <= (double)(int64_t)least(to))
        return least(to);
    return to->sign ? (uint64_t)(int64_t)value : (uint64_t)value;
}

static uint64_t recoded(const instruction *in, const data_type *to, const data_type *from,
                        uint64_t bits)
{
    return float_encode(to, source_value(in, from, bits), flags_for(in, to));
}

/* From another pair, or from two scalars, of which the first is the upper half. */
static uint64_t recoded_pair(const instruction *in, uint64_t a, uint64_t b)
{
    const data_type *to = in->type->element;
    const data_type *half = in->source_type->element;

    if (half)
        return pack_pair(to, recoded(in, to, half, a), recoded(in, to, half, a >> half->bits));
    return pack_pair(to, recoded(in, to, in->source_type, b), recoded(in, to, in->source_type, a));
}

VECTORISED(resize_integer, extend(type, extend(in->source_type, a)))
VECTORISED(widen_to_f32, f32_encode((float)widen(in->source_type, a), 0))
PER_LANE(saturate_integer, saturated(type, in->source_type, a))
PER_LANE(integer_to_float, integer_as_float(in, a))
PER_LANE(float_to_integer, float_as_integer(in, a))
PER_LANE(float_to_float, recoded(in, type, in->source_type, a))
PER_LANE(floats_to_pair, recoded_pair(in, a, b))

static bool from_integer(const instruction *in)
{
    return in->source_type->kind == KIND_INTEGER;
}

static bool from_float(const instruction *in)
{
    return in->source_type->kind & KIND_FLOAT;
}

static bool from_narrow(const instruction *in)
{
    return in->source_type->kind == KIND_NARROW;
}

static bool from_floats(const instruction *in)
{
    return in->source_type->kind & (KIND_FLOAT | KIND_FLOAT_PAIR);
}

enum {
    ROUNDS = FLAG_FTZ | FLAG_SAT | FLAG_RELU | FLAG_SATFINITE | FLAG_TIES_AWAY | FLAG_INTEGRAL
};

const form convert_forms[] = {
    {"cvt", KIND_INTEGER, .run = resize_integer, .fits = from_integer},
    {"cvt", KIND_INTEGER, .run = saturate_integer, .flags = FLAG_SAT, .fits = from_integer},
    {"cvt", KIND_INTEGER, .run = float_to_integer, .flags = ROUNDS, .fits = from_float},
    {"cvt", KIND_F32, .run = widen_to_f32, .fits = from_narrow},
    {"cvt", KIND_FLOAT, .run = integer_to_float, .flags = ROUNDS, .fits = from_integer},
    {"cvt", KIND_FLOAT, .run = float_to_float, .flags = ROUNDS, .fits = from_float},
    {"cvt", KIND_FLOAT_PAIR, .run = floats_to_pair, .flags = ROUNDS, .fits = from_floats},
    {0},
};
