/* PTX's data types. */
#include "tests/sim/ptx/types.h"

#include "tests/sim/ptx/arena.h"

#define TYPE(text, type_kind, width)                                                               \
    .name = (text), .kind = (type_kind), .bits = (width), .mask = UINT64_MAX >> (64 - (width))
#define UNSIGNED(text, width) TYPE(text, KIND_INTEGER, width)
#define SIGNED(text, width)   TYPE(text, KIND_INTEGER, width), .sign = 1ULL << ((width)-1)
#define NARROW(text, width, exponent, mantissa)                                                    \
    TYPE(text, KIND_NARROW, width), .exponent_bits = (exponent), .mantissa_bits = (mantissa)

const data_type no_type = {TYPE("", KIND_NONE, 64)};

/* The types that pairs are made of. */
enum {
    U16,
    S16,
    F16,
    BF16,
    E4M3,
    E5M2,
    F32,
};

static const data_type types[] = {
    [U16] = {UNSIGNED("u16", 16)},
    [S16] = {SIGNED("s16", 16)},
    [F16] = {NARROW("f16", 16, 5, 10)},
    [BF16] = {NARROW("bf16", 16, 8, 7)},
    [E4M3] = {NARROW("e4m3", 8, 4, 3), .lacks_infinity = true},
    [E5M2] = {NARROW("e5m2", 8, 5, 2)},
    [F32] = {TYPE("f32", KIND_F32, 32)},
    {TYPE("f64", KIND_F64, 64)},
    {NARROW("tf32", 32, 8, 10)},
    {UNSIGNED("pred", 1)},
    {UNSIGNED("b8", 8)},
    {UNSIGNED("b16", 16)},
    {UNSIGNED("b32", 32)},
    {UNSIGNED("b64", 64)},
    {UNSIGNED("u8", 8)},
    {UNSIGNED("u32", 32)},
    {UNSIGNED("u64", 64)},
    {SIGNED("s8", 8)},
    {SIGNED("s32", 32)},
    {SIGNED("s64", 64)},
    {TYPE("u16x2", KIND_INTEGER_PAIR, 32), .element = &types[U16]},
    {TYPE("s16x2", KIND_INTEGER_PAIR, 32), .element = &types[S16]},
    {TYPE("f16x2", KIND_FLOAT_PAIR, 32), .element = &types[F16]},
    {TYPE("bf16x2", KIND_FLOAT_PAIR, 32), .element = &types[BF16]},
    {TYPE("f32x2", KIND_FLOAT_PAIR, 64), .element = &types[F32]},
    {TYPE("e4m3x2", KIND_FLOAT_PAIR, 16), .element = &types[E4M3]},
    {TYPE("e5m2x2", KIND_FLOAT_PAIR, 16), .element = &types[E5M2]},
};

const data_type *find_type(token name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (token_is(name, types[i].name))
            return &types[i];
    return NULL;
}
