/* Instructions that move bits between registers, and addresses between spaces. */
#include "tests/sim/ptx/instructions/lanes.h"

/* Clocks count instructions, so that a run repeats and a timed wait is short. */
enum {
    TICKS_PER_INSTRUCTION = 16
};

static uint64_t window_of(state_space space)
{
    if (space == SPACE_SHARED)
        return SHARED_WINDOW;
    return space == SPACE_LOCAL ? LOCAL_WINDOW : 0;
}

static uint64_t to_generic(state_space space, uint64_t address)
{
    return window_of(space) + (window_of(space) ? (uint32_t)address : address);
}

static bool is_in_space(state_space space, uint64_t address)
{
    uint64_t window = address & ~(WINDOW_BYTES - 1);

    if (space == SPACE_PARAM)
        return window == PARAM_WINDOW;
    return window_of(space) ? window == window_of(space) : address < SHARED_WINDOW;
}

static uint64_t join(uint64_t width, uint64_t low, uint64_t high)
{
    return (low & ((1ULL << width) - 1)) | high << width;
}

static bool is_not_negative(const instruction *in, uint64_t value)
{
    if (in->source_type->kind == KIND_F32)
        return f32_decode(value, in->flags) >= 0;
    return (int32_t)value >= 0;
}

VECTORISED(move, a)
VECTORISED(select_by_predicate, (c ^ in->operands[3].negated) & 1 ? a : b)
VECTORISED(pack_two, join(type->bits / 2, a, b))
VECTORISED(pack_four, join(type->bits / 2, join(type->bits / 4, a, b), join(type->bits / 4, c, d)))
VECTORISED(address_to_generic, to_generic(in->space, a))
VECTORISED(address_from_generic, a - window_of(in->space))
PER_LANE(test_space, is_in_space(in->space, a))
PER_LANE(select_by_sign, is_not_negative(in, c) ? a : b)

HANDLER(unpack)
{
    unsigned count = in->operand_count - 1U;
    unsigned width = in->type->bits / count;
    row whole;

    memcpy(whole, operand_row(w, in, count), sizeof whole);
    for (unsigned i = 0; i < count; i++) {
        row part;

        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            part[lane] = whole[lane] >> (uint64_t)i * width;
        write_lanes(w, in->operands[i], part, lanes);
    }
}

HANDLER(read_clock)
{
    uint64_t *results = operand_row(w, in, 0);

    FOR_EACH_LANE(lane, lanes)
        results[lane] = w->grid->counters->instructions * TICKS_PER_INSTRUCTION;
    w->merge_pc = 0; /* instructions are counted when the group stops */
}

static bool reads_clock(const instruction *in)
{
    return in->reads_clock;
}

static bool has_one_source(const instruction *in)
{
    return in->operand_count == 2;
}

static bool unpacks(const instruction *in)
{
    return in->unpacks && in->operand_count > 2;
}

const form move_forms[] = {
    {"mov", KIND_INTEGER, .run = read_clock, .fits = reads_clock},
    {"mov", KIND_ANY, .run = move, .fits = has_one_source},
    {"mov", KIND_ANY, .run = unpack, .fits = unpacks},
    {"mov", KIND_ANY, .run = pack_two, .fits = has_two_sources},
    {"mov", KIND_ANY, .run = pack_four},
    {"selp", KIND_ANY, .run = select_by_predicate},
    {"slct", KIND_ANY, .run = select_by_sign, .flags = FLAG_FTZ},
    {"cvta", KIND_INTEGER, .run = address_to_generic},
    {"cvta", KIND_INTEGER, .run = address_from_generic, .mode = MODE_TO},
    {"isspacep", KIND_NONE, .run = test_space},
    {0},
};
