/* PTX's data types. */
#ifndef SIM_PTX_TYPES_H
#define SIM_PTX_TYPES_H

#include "tests/sim/ptx/lexer.h"

/* One bit each, so that a table can name a set of them. */
typedef enum {
    KIND_NONE = 1 << 0,
    KIND_INTEGER = 1 << 1, /* also untyped bits and predicates */
    KIND_INTEGER_PAIR = 1 << 2,
    KIND_F32 = 1 << 3,
    KIND_F64 = 1 << 4,
    KIND_NARROW = 1 << 5, /* a float that the host has no arithmetic for */
    KIND_FLOAT_PAIR = 1 << 6,
    KIND_FLOAT = KIND_F32 | KIND_F64 | KIND_NARROW,
    KIND_ANY = (1 << 7) - 1,
} type_kind;

typedef struct data_type {
    const char *name;
    type_kind kind;
    unsigned bits;
    uint64_t mask;                   /* those bits */
    uint64_t sign;                   /* the top one, if a signed integer */
    const struct data_type *element; /* of a pair */
    /* A float's layout. Any bits left over are zeros below the mantissa. */
    int exponent_bits, mantissa_bits;
    uint64_t overflow; /* the first magnitude that is not finite: Inf, or NaN if there is no Inf */
} data_type;

extern const data_type no_type;

/* By its name without the dot; NULL if there is none. */
const data_type *find_type(token name);

/* A register holds 64 bits, of which those above its type's are arbitrary. This makes them the
 * value's zero or sign extension. */
static inline uint64_t extend(const data_type *type, uint64_t value)
{
    return ((value & type->mask) ^ type->sign) - type->sign;
}

/* Maps integers, signed or not, to unsigned ones in the same order. */
static inline uint64_t rank(const data_type *type, uint64_t value)
{
    return (value & type->mask) ^ type->sign;
}

static inline uint64_t low_bits(unsigned count)
{
    return count < 64 ? (1ULL << count) - 1 : UINT64_MAX;
}

static inline uint64_t pack_pair(const data_type *element, uint64_t low, uint64_t high)
{
    return (low & element->mask) | (high & element->mask) << element->bits;
}

#endif
