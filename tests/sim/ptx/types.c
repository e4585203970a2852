/* PTX's data types. */
#include "tests/sim/ptx/types.h"

#include "tests/sim/ptx/arena.h"

#define TYPE(text, type_kind, width)                                                               \
    .name = (text), .kind = (type_kind), .bits = (width), .mask = UINT64_MAX >> (64 - (width))
#define UNSIGNED(text, width)      TYPE(text, KIND_INTEGER, width)
#define SIGNED(text, width)        TYPE(text, KIND_INTEGER, width), .sign = 1ULL << ((width)-1)
#define LAYOUT(exponent, mantissa) .exponent_bits = (exponent), .mantissa_bits = (mantissa)
#define FLOAT(text, type_kind, width, exponent, mantissa)                                          \
    TYPE(text, type_kind, width), LAYOUT(exponent, mantissa),                                      \
        .overflow = ((1ULL << (exponent)) - 1) << (mantissa)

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
    [F16] = {FLOAT("f16", KIND_NARROW, 16, 5, 10)},
    [BF16] = {FLOAT("bf16", KIND_NARROW, 16, 8, 7)},
    [E4M3] = {TYPE("e4m3", KIND_NARROW, 8), LAYOUT(4, 3), .overflow = 0x7f},
    [E5M2] = {FLOAT("e5m2", KIND_NARROW, 8, 5, 2)},
    [F32] = {FLOAT("f32", KIND_F32, 32, 8, 23)},
    {FLOAT("f64", KIND_F64, 64, 11, 52)},
    {FLOAT("tf32", KIND_NARROW, 32, 8, 10)},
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
