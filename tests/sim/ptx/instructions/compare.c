/* Comparisons, and tests of a float's class. */
#include <math.h>

#include "tests/sim/ptx/instructions/lanes.h"

/* Without branches, so that loops over lanes vectorise. */
static inline uint64_t integer_outcome(const data_type *type, uint64_t a, uint64_t b)
{
    uint64_t unless_less = rank(type, a) == rank(type, b) ? IS_EQUAL : IS_GREATER;

    return rank(type, a) < rank(type, b) ? IS_LESS : unless_less;
}

static inline uint64_t float_outcome(double x, double y)
{
    uint64_t outcome = IS_UNORDERED;

    outcome = x < y ? IS_LESS : outcome;
    outcome = x == y ? IS_EQUAL : outcome;
    return x > y ? IS_GREATER : outcome;
}

static bool holds(const instruction *in, const data_type *type, uint64_t a, uint64_t b)
{
    if (type->kind == KIND_INTEGER)
        return in->holds_for & integer_outcome(type, a, b);
    return in->holds_for &
           float_outcome(float_decode(type, a, in->flags), float_decode(type, b, in->flags));
}

/* Folds in the predicate that `.and`, `.or` and `.xor` take as a last operand. */
static bool with_predicate(const instruction *in, bool truth, uint64_t c)
{
    bool other = (c & 1) != in->operands[3].negated;

    switch (in->mode) {
    case MODE_AND:
        return truth && other;
    case MODE_OR:
        return truth || other;
    case MODE_XOR:
        return truth != other;
    default:
        return truth;
    }
}

/* The second result is the comparison of a pair's upper halves, or else the opposite. */
HANDLER(set_predicates)
{
    const data_type *half = in->type->element;

    FOR_EACH_LANE(lane, lanes) {
        LANE_SOURCES(lane);
        bool first = holds(in, half ? half : type, a, b);
        bool second = half ? holds(in, half, a >> half->bits, b >> half->bits) : !first;

        operand_row(w, in, 0)[lane] = with_predicate(in, first, c);
        row_of(w, in->second_result)[lane] = with_predicate(in, second, c);
    }
}

/* True is 1.0 in a float, and all ones in an integer. */
static uint64_t truth_value(const data_type *type, bool truth)
{
    if (!truth)
        return 0;
    return type->kind & KIND_FLOAT ? float_encode(type, 1, 0) : UINT64_MAX;
}

static uint64_t set_value(const instruction *in, uint64_t a, uint64_t b, uint64_t c)
{
    const data_type *half = in->source_type->element;
    const data_type *result = in->type->element ? in->type->element : in->type;

    if (!half)
        return truth_value(result, with_predicate(in, holds(in, in->source_type, a, b), c));

    bool low = with_predicate(in, holds(in, half, a, b), c);
    bool high = with_predicate(in, holds(in, half, a >> half->bits, b >> half->bits), c);
    return pack_pair(half, truth_value(result, low), truth_value(result, high));
}

/* Zero counts as normal. */
static unsigned float_class(const data_type *type, uint64_t bits)
{
    switch (type->kind == KIND_F32 ? fpclassify(f32_value(bits)) : fpclassify(f64_value(bits))) {
    case FP_NAN:
        return IS_NAN;
    case FP_INFINITE:
        return IS_INFINITE;
    case FP_SUBNORMAL:
        return IS_SUBNORMAL;
    default:
        return IS_NORMAL;
    }
}

VECTORISED(compare_integers, (in->holds_for & integer_outcome(type, a, b)) != 0)
VECTORISED(compare_f32,
           (in->holds_for & float_outcome(f32_decode(a, in->flags), f32_decode(b, in->flags))) != 0)
PER_LANE(set, set_value(in, a, b, c))
PER_LANE(test_class, (in->holds_for & float_class(type, a)) != 0)

static bool has_one_result(const instruction *in)
{
    return in->second_result.index == REGISTER_SINK;
}

enum {
    COMPARABLE = KIND_INTEGER | KIND_FLOAT | KIND_FLOAT_PAIR
};

static bool has_comparable_source(const instruction *in)
{
    return in->source_type->kind & COMPARABLE;
}

const form compare_forms[] = {
    {"setp", KIND_INTEGER, .run = compare_integers, .fits = has_one_result},
    {"setp", KIND_F32, .run = compare_f32, .flags = FLAG_FTZ, .fits = has_one_result},
    {"setp", COMPARABLE, .run = set_predicates, .mode = MODE_ANY, .flags = FLAG_FTZ},
    {"set", COMPARABLE, .run = set, .mode = MODE_ANY, .flags = FLAG_FTZ,
     .fits = has_comparable_source},
    {"testp", KIND_F32 | KIND_F64, .run = test_class},
    {0},
};
