/* Logic, shifts and bit fields. */
#include "tests/sim/ptx/instructions/lanes.h"

/* A shift of the width or more leaves zeros, or copies of the sign. */
static uint64_t shifted_left(uint64_t value, uint64_t count)
{
    return count < 64 ? value << count : 0;
}

static uint64_t shifted_right(const data_type *type, uint64_t value, uint64_t count)
{
    uint64_t fill = value & type->sign ? UINT64_MAX : 0;
    uint64_t magnitude = extend(type, value) ^ fill;

    return (count < 64 ? magnitude >> count : 0) ^ fill;
}

static uint64_t concatenate(uint64_t low, uint64_t high)
{
    return high << 32 | (uint32_t)low;
}

/* A count of bits in a word, either wrapped or clamped to 32. */
static uint64_t limited(const instruction *in, uint64_t count)
{
    count &= in->flags & FLAG_WRAP ? 31 : UINT32_MAX;
    return count < 32 ? count : 32;
}

static uint64_t look_up(uint64_t a, uint64_t b, uint64_t c, uint64_t table)
{
    uint64_t result = 0;

    for (unsigned entry = 0; entry < 8; entry++) {
        uint64_t matches = (entry & 4 ? a : ~a) & (entry & 2 ? b : ~b) & (entry & 1 ? c : ~c);

        result |= matches & -(table >> entry & 1);
    }
    return result;
}

/* Each nibble of `selectors` picks a byte; its top bit asks for that byte's sign instead. */
static uint64_t permuted(uint64_t bytes, uint64_t selectors)
{
    uint64_t result = 0;

    for (uint64_t i = 0; i < 4; i++) {
        uint64_t selector = selectors >> 4 * i;
        uint64_t byte = bytes >> 8 * (selector & 7) & 0xff;

        result |= (selector & 8 ? -(byte >> 7) & 0xff : byte) << 8 * i;
    }
    return result;
}

static unsigned significant_bits(uint64_t value)
{
    return value ? 64 - __builtin_clzll(value) : 0;
}

static uint64_t highest_bit(const instruction *in, uint64_t value)
{
    const data_type *type = in->type;
    unsigned length = significant_bits((value & type->sign ? ~value : value) & type->mask);

    if (length == 0)
        return UINT32_MAX;
    return in->flags & FLAG_SHIFT_AMOUNT ? type->bits - length : length - 1;
}

static uint64_t reversed(const data_type *type, uint64_t value)
{
    value = __builtin_bswap64(value);
    value = (value & 0x0f0f0f0f0f0f0f0f) << 4 | (value >> 4 & 0x0f0f0f0f0f0f0f0f);
    value = (value & 0x3333333333333333) << 2 | (value >> 2 & 0x3333333333333333);
    value = (value & 0x5555555555555555) << 1 | (value >> 1 & 0x5555555555555555);
    return value >> (64 - type->bits);
}

/* The low bits of a value, extended as the type's signedness says. */
static uint64_t low_field(const data_type *type, uint64_t value, unsigned length)
{
    uint64_t mask = low_bits(length);
    data_type field = {.mask = mask, .sign = type->sign ? mask ^ mask >> 1 : 0};

    return extend(&field, value);
}

static uint64_t with_field(uint64_t field, uint64_t base, uint8_t position, uint8_t length)
{
    uint64_t mask = shifted_left(low_bits(length), position);

    return (base & ~mask) | (shifted_left(field, position) & mask);
}

/* The position of the nth set bit, counting up from `base`, or down if n is negative. */
static uint64_t nth_set_bit(uint32_t mask, uint32_t base, int32_t n)
{
    int64_t left = n < 0 ? -(int64_t)n : n;

    if (n == 0)
        return base < 32 && mask >> base & 1 ? base : UINT32_MAX;
    for (uint32_t bit = base; bit < 32; bit += n < 0 ? -1U : 1U)
        if (mask >> bit & 1 && --left == 0)
            return bit;
    return UINT32_MAX;
}

/* A predicate source may be written `!p`. */
#define SOURCE(value, position) ((value) ^ in->operands[position].negated)

VECTORISED(bitwise_and, SOURCE(a, 1) & SOURCE(b, 2))
VECTORISED(bitwise_or, SOURCE(a, 1) | SOURCE(b, 2))
VECTORISED(bitwise_xor, SOURCE(a, 1) ^ SOURCE(b, 2))
VECTORISED(bitwise_not, ~a)
VECTORISED(logical_not, (a & type->mask) == 0)
VECTORISED(logic_of_three, look_up(a, b, c, d))
VECTORISED(shift_left, shifted_left(a, b &UINT32_MAX))
VECTORISED(shift_right, shifted_right(type, a, b &UINT32_MAX))
VECTORISED(funnel_left, concatenate(a, b) << limited(in, c) >> 32)
VECTORISED(funnel_right, concatenate(a, b) >> limited(in, c))
VECTORISED(permute, permuted(concatenate(a, b), c))
VECTORISED(count_ones, __builtin_popcountll(a & type->mask))
PER_LANE(count_leading_zeros, type->bits - significant_bits(a & type->mask))
PER_LANE(find_highest, highest_bit(in, a))
PER_LANE(find_nth, nth_set_bit((uint32_t)a, (uint32_t)b, (int32_t)c))
PER_LANE(reverse, reversed(type, a))
PER_LANE(extract_field, low_field(type, shifted_right(type, a, (uint8_t)b), (uint8_t)c))
PER_LANE(insert_field, with_field(a, b, (uint8_t)c, (uint8_t)d))
PER_LANE(extend_field, low_field(type, a, limited(in, b)))
PER_LANE(make_mask, low_bits(limited(in, b)) << limited(in, a))

const form bit_forms[] = {
    {"and", KIND_INTEGER, .run = bitwise_and},
    {"or", KIND_INTEGER, .run = bitwise_or},
    {"xor", KIND_INTEGER, .run = bitwise_xor},
    {"not", KIND_INTEGER, .run = bitwise_not},
    {"cnot", KIND_INTEGER, .run = logical_not},
    {"lop3", KIND_INTEGER, .run = logic_of_three},
    {"shl", KIND_INTEGER, .run = shift_left},
    {"shr", KIND_INTEGER, .run = shift_right},
    {"shf", KIND_INTEGER, .run = funnel_left, .mode = MODE_LEFT, .flags = FLAG_WRAP},
    {"shf", KIND_INTEGER, .run = funnel_right, .mode = MODE_RIGHT, .flags = FLAG_WRAP},
    {"prmt", KIND_INTEGER, .run = permute},
    {"popc", KIND_INTEGER, .run = count_ones},
    {"clz", KIND_INTEGER, .run = count_leading_zeros},
    {"bfind", KIND_INTEGER, .run = find_highest, .flags = FLAG_SHIFT_AMOUNT},
    {"fns", KIND_INTEGER, .run = find_nth},
    {"brev", KIND_INTEGER, .run = reverse},
    {"bfe", KIND_INTEGER, .run = extract_field},
    {"bfi", KIND_INTEGER, .run = insert_field},
    {"szext", KIND_INTEGER, .run = extend_field, .flags = FLAG_WRAP},
    {"bmsk", KIND_INTEGER, .run = make_mask, .flags = FLAG_WRAP},
    {0},
};
