/* Float arithmetic. The `.approx` forms are computed exactly, so last bits differ from a GPU's. */
#include <math.h>

#include "tests/sim/ptx/instructions/lanes.h"

/* An operation on any float type. Doubles are wide enough that the narrow types round only once,
 * in effect, and so does f32 except in an fma. */
typedef double operation(const instruction *in, double a, double b, double c);

static inline uint64_t on_scalar(const instruction *in, const data_type *type, operation *compute,
                                 uint64_t a, uint64_t b, uint64_t c)
{
    double result = compute(in, float_decode(type, a, in->flags), float_decode(type, b, in->flags),
                            float_decode(type, c, in->flags));

    return float_encode(type, result, in->flags);
}

static uint64_t on_any(const instruction *in, operation *compute, uint64_t a, uint64_t b,
                       uint64_t c)
{
    const data_type *half = in->type->element;

    if (!half)
        return on_scalar(in, in->type, compute, a, b, c);
    return pack_pair(
        half, on_scalar(in, half, compute, a, b, c),
        on_scalar(in, half, compute, a >> half->bits, b >> half->bits, c >> half->bits));
}

/* Defines the handler `name` for all float types, from an expression in x, y and z. */
#define FOR_ANY_FLOAT(name, expression)                                                            \
    static double name##_of(UNUSED const instruction *in, double x, UNUSED double y,               \
                            UNUSED double z)                                                       \
    {                                                                                              \
        return expression;                                                                         \
    }                                                                                              \
    PER_LANE(name, on_any(in, name##_of, a, b, c))

/* Defines a faster handler for f32, which does not clamp. */
#define FOR_F32(name, expression)                                                                  \
    static inline float name##_of(float x, UNUSED float y, UNUSED float z)                         \
    {                                                                                              \
        return expression;                                                                         \
    }                                                                                              \
    VECTORISED(name, f32_encode(name##_of(f32_decode(a, in->flags), f32_decode(b, in->flags),      \
                                          f32_decode(c, in->flags)),                               \
                                in->flags))

/* The lesser or greater of two, with -0 below +0. A NaN loses unless the instruction keeps it. */
static double pick(const instruction *in, double x, double y, bool wants_greater)
{
    if (isnan(x) || isnan(y)) {
        if (in->flags & FLAG_KEEP_NAN)
            return NAN;
        return isnan(x) ? y : x;
    }
    bool x_is_greater = x == y ? signbit(y) != 0 : x > y;
    return x_is_greater == wants_greater ? x : y;
}

static double extreme(const instruction *in, double x, double y, double z, bool wants_greater)
{
    bool signs_differ = !signbit(x) != !signbit(y);

    if (in->flags & FLAG_ABS) {
        x = fabs(x);
        y = fabs(y);
        z = fabs(z);
    }
    double result = pick(in, x, y, wants_greater);
    if (in->operand_count == 4)
        result = pick(in, result, z, wants_greater);
    return in->flags & FLAG_XORSIGN && signs_differ ? -result : result;
}

/* The same choice, made on the bits so that it vectorises, where there are no modifiers. */
static inline uint64_t pick_bits(const data_type *type, uint64_t a, uint64_t b, bool wants_greater)
{
    uint64_t magnitudes = type->mask >> 1;
    uint64_t sign = magnitudes + 1;
    uint64_t a_order = a & sign ? ~a & magnitudes : (a & magnitudes) | sign;
    uint64_t b_order = b & sign ? ~b & magnitudes : (b & magnitudes) | sign;
    uint64_t of_numbers = (a_order > b_order) == wants_greater ? a : b;
    uint64_t if_b_is_nan = (a & magnitudes) > type->overflow ? magnitudes : a;
    uint64_t if_b_is_number = (a & magnitudes) > type->overflow ? b : of_numbers;

    return (b & magnitudes) > type->overflow ? if_b_is_nan : if_b_is_number;
}

static inline uint64_t pick_pairs(const data_type *half, uint64_t a, uint64_t b, bool wants_greater)
{
    return pack_pair(half, pick_bits(half, a, b, wants_greater),
                     pick_bits(half, a >> half->bits, b >> half->bits, wants_greater));
}

static double fused(const instruction *in, double x, double y, double z)
{
    const data_type *scalar = in->type->element ? in->type->element : in->type;

    return scalar->kind == KIND_F32 ? fmaf((float)x, (float)y, (float)z) : fma(x, y, z);
}

FOR_F32(add_f32, x + y)
FOR_F32(subtract_f32, x - y)
FOR_F32(multiply_f32, (x * y))
FOR_F32(multiply_add_f32, fmaf(x, y, z))
FOR_F32(divide_f32, x / y)
FOR_F32(negate_f32, -x)
FOR_F32(absolute_f32, fabsf(x))
FOR_F32(reciprocal_f32, 1 / x)
FOR_F32(square_root_f32, sqrtf(x))
FOR_F32(reciprocal_root_f32, (float)(1 / sqrt((double)x)))
FOR_F32(exponential_f32, exp2f(x))

FOR_ANY_FLOAT(add, x + y)
FOR_ANY_FLOAT(subtract, x - y)
FOR_ANY_FLOAT(multiply, (x * y))
FOR_ANY_FLOAT(multiply_add, fused(in, x, y, z))
FOR_ANY_FLOAT(divide, x / y)
FOR_ANY_FLOAT(negate, -x)
FOR_ANY_FLOAT(absolute, fabs(x))
FOR_ANY_FLOAT(minimum, extreme(in, x, y, z, false))
FOR_ANY_FLOAT(maximum, extreme(in, x, y, z, true))
FOR_ANY_FLOAT(reciprocal, 1 / x)
FOR_ANY_FLOAT(square_root, sqrt(x))
FOR_ANY_FLOAT(reciprocal_root, 1 / sqrt(x))
FOR_ANY_FLOAT(exponential, exp2(x))
FOR_ANY_FLOAT(logarithm, log2(x))
FOR_ANY_FLOAT(sine, sin(x))
FOR_ANY_FLOAT(cosine, cos(x))
FOR_ANY_FLOAT(hyperbolic_tangent, tanh(x))

VECTORISED(plain_minimum, pick_bits(type, a, b, false))
VECTORISED(plain_maximum, pick_bits(type, a, b, true))
VECTORISED(plain_minimum_of_pairs, pick_pairs(type->element, a, b, false))
VECTORISED(plain_maximum_of_pairs, pick_pairs(type->element, a, b, true))
VECTORISED(copy_sign, (a & ~(type->mask >> 1)) | (b & type->mask >> 1))

enum {
    FLOATS = KIND_FLOAT | KIND_FLOAT_PAIR,
    CLAMPS = FLAG_FTZ | FLAG_SAT | FLAG_RELU,
    PICKS = FLAG_FTZ | FLAG_KEEP_NAN | FLAG_ABS | FLAG_XORSIGN,
};

/* Forms such as `add.f32.f16` take sources of another type. */
static bool has_one_type(const instruction *in)
{
    return in->source_type == &no_type;
}

const form float_forms[] = {
    {"add", KIND_F32, .run = add_f32, .flags = FLAG_FTZ, .fits = has_one_type},
    {"sub", KIND_F32, .run = subtract_f32, .flags = FLAG_FTZ, .fits = has_one_type},
    {"mul", KIND_F32, .run = multiply_f32, .flags = FLAG_FTZ},
    {"fma", KIND_F32, .run = multiply_add_f32, .flags = FLAG_FTZ, .fits = has_one_type},
    {"div", KIND_F32, .run = divide_f32, .flags = FLAG_FTZ},
    {"neg", KIND_F32, .run = negate_f32, .flags = FLAG_FTZ},
    {"abs", KIND_F32, .run = absolute_f32, .flags = FLAG_FTZ},
    {"rcp", KIND_F32, .run = reciprocal_f32, .flags = FLAG_FTZ},
    {"sqrt", KIND_F32, .run = square_root_f32, .flags = FLAG_FTZ},
    {"rsqrt", KIND_F32, .run = reciprocal_root_f32, .flags = FLAG_FTZ},
    {"ex2", KIND_F32, .run = exponential_f32, .flags = FLAG_FTZ},
    {"min", KIND_FLOAT, .run = plain_minimum, .fits = has_two_sources},
    {"max", KIND_FLOAT, .run = plain_maximum, .fits = has_two_sources},
    {"min", KIND_FLOAT_PAIR, .run = plain_minimum_of_pairs},
    {"max", KIND_FLOAT_PAIR, .run = plain_maximum_of_pairs},

    {"add", FLOATS, .run = add, .flags = CLAMPS, .fits = has_one_type},
    {"sub", FLOATS, .run = subtract, .flags = CLAMPS, .fits = has_one_type},
    {"mul", FLOATS, .run = multiply, .flags = CLAMPS},
    {"fma", FLOATS, .run = multiply_add, .flags = CLAMPS, .fits = has_one_type},
    {"mad", FLOATS, .run = multiply_add, .flags = CLAMPS},
    {"div", FLOATS, .run = divide},
    {"neg", FLOATS, .run = negate, .flags = FLAG_FTZ},
    {"abs", FLOATS, .run = absolute, .flags = FLAG_FTZ},
    {"min", FLOATS, .run = minimum, .flags = PICKS},
    {"max", FLOATS, .run = maximum, .flags = PICKS},
    {"rcp", FLOATS, .run = reciprocal, .flags = FLAG_FTZ},
    {"sqrt", FLOATS, .run = square_root},
    {"rsqrt", FLOATS, .run = reciprocal_root, .flags = FLAG_FTZ},
    {"ex2", FLOATS, .run = exponential, .flags = FLAG_FTZ},
    {"lg2", FLOATS, .run = logarithm, .flags = FLAG_FTZ},
    {"sin", FLOATS, .run = sine, .flags = FLAG_FTZ},
    {"cos", FLOATS, .run = cosine, .flags = FLAG_FTZ},
    {"tanh", FLOATS, .run = hyperbolic_tangent},
    {"copysign", KIND_F32 | KIND_F64, .run = copy_sign},
    {0},
};
