/* Integer arithmetic. */
#include "tests/sim/ptx/instructions/lanes.h"

typedef __int128 int128;
typedef unsigned __int128 uint128;

static int128 exact(const data_type *type, uint64_t value)
{
    uint64_t extended = extend(type, value);

    return type->sign ? (int128)(int64_t)extended : (int128)extended;
}

static uint64_t high_product(const data_type *type, uint64_t a, uint64_t b)
{
    return (uint64_t)((uint128)exact(type, a) * (uint128)exact(type, b) >> type->bits);
}

/* Division by zero is unspecified, and does not trap. */
static uint64_t quotient(const data_type *type, uint64_t a, uint64_t b)
{
    a = extend(type, a);
    b = extend(type, b);
    if (b == 0)
        return UINT64_MAX;
    if (!type->sign)
        return a / b;
    return b == UINT64_MAX ? -a : (uint64_t)((int64_t)a / (int64_t)b);
}

static uint64_t lesser(const data_type *type, uint64_t a, uint64_t b)
{
    return rank(type, a) < rank(type, b) ? a : b;
}

static uint64_t greater(const data_type *type, uint64_t a, uint64_t b)
{
    return rank(type, a) > rank(type, b) ? a : b;
}

static uint64_t sum(UNUSED const data_type *type, uint64_t a, uint64_t b)
{
    return a + b;
}

static uint64_t relu(const instruction *in, const data_type *type, uint64_t value)
{
    return value & (in->flags & FLAG_RELU ? type->sign : 0) ? 0 : value;
}

static inline uint64_t on_pair(const instruction *in, uint64_t a, uint64_t b,
                               uint64_t (*operation)(const data_type *, uint64_t, uint64_t))
{
    const data_type *half = in->type->element;

    return pack_pair(half, relu(in, half, operation(half, a, b)),
                     relu(in, half, operation(half, a >> half->bits, b >> half->bits)));
}

static uint64_t saturate_s32(int64_t value)
{
    if (value > INT32_MAX)
        return INT32_MAX;
    return (uint64_t)(value < INT32_MIN ? INT32_MIN : value);
}

static uint64_t product_24(const data_type *type, uint64_t a, uint64_t b)
{
    data_type narrow = {.mask = low_bits(24), .sign = type->sign >> 8};

    return extend(&narrow, a) * extend(&narrow, b);
}

/* Multiplies the `count` fields of `a` by the low bytes of `b`, and adds the products. */
static uint64_t dot_product(const instruction *in, unsigned count, uint64_t a, uint64_t b)
{
    unsigned width = 32 / count;
    data_type field = {.mask = low_bits(width), .sign = in->type->sign >> (32 - width)};
    data_type byte = {.mask = low_bits(8), .sign = in->source_type->sign >> 24};
    uint64_t total = 0;

    for (unsigned i = 0; i < count; i++)
        total += extend(&field, a >> i * width) * extend(&byte, b >> i * 8);
    return total;
}

/* Adds any carry that came in, and keeps the one that goes out if the instruction says `.cc`. */
static uint64_t add_carrying(warp *w, const instruction *in, unsigned lane, uint64_t a, uint64_t b,
                             bool takes_carry)
{
    uint64_t *carry = &w->rows[BANK_REGISTERS][REGISTER_CARRY][lane];
    uint128 total = (uint128)(a & in->type->mask) + (b & in->type->mask) + (takes_carry & *carry);

    if (in->flags & FLAG_CARRY_OUT)
        *carry = total >> in->type->bits & 1;
    return (uint64_t)total;
}

static uint64_t subtract_borrowing(warp *w, const instruction *in, unsigned lane, uint64_t a,
                                   uint64_t b, bool takes_borrow)
{
    uint64_t *borrow = &w->rows[BANK_REGISTERS][REGISTER_CARRY][lane];
    uint128 rest = (uint128)(a & in->type->mask) - (b & in->type->mask) - (takes_borrow & *borrow);

    if (in->flags & FLAG_CARRY_OUT)
        *borrow = rest >> in->type->bits & 1;
    return (uint64_t)rest;
}

static uint64_t product_half(const instruction *in, uint64_t a, uint64_t b)
{
    return in->mode == MODE_HI ? high_product(in->type, a, b) : a * b;
}

/* A `mul` is a `mad` whose absent addend reads as 0. */
VECTORISED(add, a + b)
VECTORISED(subtract, a - b)
VECTORISED(negate, -a)
VECTORISED(absolute, a & type->sign ? -a : a)
VECTORISED(multiply_low, (a * b) + c)
VECTORISED(multiply_wide, extend(type, a) * extend(type, b) + c)
VECTORISED(multiply_high_narrow, (extend(type, a) * extend(type, b) >> type->bits) + c)
VECTORISED(minimum, relu(in, type, lesser(type, a, b)))
VECTORISED(maximum, relu(in, type, greater(type, a, b)))
VECTORISED(add_pairs, on_pair(in, a, b, sum))
VECTORISED(minimum_of_pairs, on_pair(in, a, b, lesser))
VECTORISED(maximum_of_pairs, on_pair(in, a, b, greater))
VECTORISED(dot_of_four, dot_product(in, 4, a, b) + c)
PER_LANE(dot_of_two, dot_product(in, 2, a, in->mode == MODE_HI ? b >> 16 : b) + c)
PER_LANE(multiply_high, high_product(type, a, b) + c)
PER_LANE(multiply_24, (product_24(type, a, b) >> (in->mode == MODE_HI ? 16 : 0)) + c)
PER_LANE(divide, quotient(type, a, b))
PER_LANE(take_remainder, a - quotient(type, a, b) * b)
PER_LANE(add_distance, greater(type, a, b) - lesser(type, a, b) + c)
PER_LANE(add_saturating, saturate_s32((int64_t)(int32_t)a + (int32_t)b))
PER_LANE(subtract_saturating, saturate_s32((int64_t)(int32_t)a - (int32_t)b))
PER_LANE(add_first_word, add_carrying(w, in, lane, a, b, false))
PER_LANE(add_next_word, add_carrying(w, in, lane, a, b, true))
PER_LANE(subtract_first_word, subtract_borrowing(w, in, lane, a, b, false))
PER_LANE(subtract_next_word, subtract_borrowing(w, in, lane, a, b, true))
PER_LANE(multiply_first_word, add_carrying(w, in, lane, product_half(in, a, b), c, false))
PER_LANE(multiply_next_word, add_carrying(w, in, lane, product_half(in, a, b), c, true))

static bool is_narrow(const instruction *in)
{
    return in->type->bits <= 32;
}

const form integer_forms[] = {
    {"add", KIND_INTEGER, .run = add},
    {"add", KIND_INTEGER, .run = add_saturating, .flags = FLAG_SAT},
    {"add", KIND_INTEGER, .run = add_first_word, .flags = FLAG_CARRY_OUT},
    {"add", KIND_INTEGER_PAIR, .run = add_pairs},
    {"addc", KIND_INTEGER, .run = add_next_word, .flags = FLAG_CARRY_OUT},
    {"sub", KIND_INTEGER, .run = subtract},
    {"sub", KIND_INTEGER, .run = subtract_saturating, .flags = FLAG_SAT},
    {"sub", KIND_INTEGER, .run = subtract_first_word, .flags = FLAG_CARRY_OUT},
    {"subc", KIND_INTEGER, .run = subtract_next_word, .flags = FLAG_CARRY_OUT},
    {"mul", KIND_INTEGER, .run = multiply_low, .mode = MODE_LO},
    {"mul", KIND_INTEGER, .run = multiply_wide, .mode = MODE_WIDE},
    {"mul", KIND_INTEGER, .run = multiply_high_narrow, .mode = MODE_HI, .fits = is_narrow},
    {"mul", KIND_INTEGER, .run = multiply_high, .mode = MODE_HI},
    {"mad", KIND_INTEGER, .run = multiply_low, .mode = MODE_LO},
    {"mad", KIND_INTEGER, .run = multiply_wide, .mode = MODE_WIDE},
    {"mad", KIND_INTEGER, .run = multiply_high, .mode = MODE_HI},
    {"mad", KIND_INTEGER, .run = multiply_first_word, .mode = MODE_ANY, .flags = FLAG_CARRY_OUT},
    {"madc", KIND_INTEGER, .run = multiply_next_word, .mode = MODE_ANY, .flags = FLAG_CARRY_OUT},
    {"mul24", KIND_INTEGER, .run = multiply_24, .mode = MODE_ANY},
    {"mad24", KIND_INTEGER, .run = multiply_24, .mode = MODE_ANY},
    {"div", KIND_INTEGER, .run = divide},
    {"rem", KIND_INTEGER, .run = take_remainder},
    {"neg", KIND_INTEGER, .run = negate},
    {"abs", KIND_INTEGER, .run = absolute},
    {"sad", KIND_INTEGER, .run = add_distance},
    {"min", KIND_INTEGER, .run = minimum, .flags = FLAG_RELU},
    {"max", KIND_INTEGER, .run = maximum, .flags = FLAG_RELU},
    {"min", KIND_INTEGER_PAIR, .run = minimum_of_pairs, .flags = FLAG_RELU},
    {"max", KIND_INTEGER_PAIR, .run = maximum_of_pairs, .flags = FLAG_RELU},
    {"dp4a", KIND_INTEGER, .run = dot_of_four},
    {"dp2a", KIND_INTEGER, .run = dot_of_two, .mode = MODE_ANY},
    {0},
};
