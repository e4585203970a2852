/* Atomic updates. Only one lane runs at a time, so each is a plain load and store. */
#include "tests/sim/ptx/access.h"
#include "tests/sim/ptx/instructions/lanes.h"

static uint64_t combine_floats(const instruction *in, const data_type *type, uint64_t old,
                               uint64_t b)
{
    /* Hardware adds f32 in global memory without subnormals. */
    unsigned flags = type->kind == KIND_F32 && in->space != SPACE_SHARED ? FLAG_FTZ : 0;
    double x = float_decode(type, old, flags);
    double y = float_decode(type, b, flags);

    if (in->mode == MODE_MIN)
        return float_encode(type, __builtin_fmin(x, y), flags);
    return float_encode(type, in->mode == MODE_MAX ? __builtin_fmax(x, y) : x + y, flags);
}

static uint64_t combine_integers(const instruction *in, uint64_t old, uint64_t b, uint64_t c)
{
    uint64_t old_rank = rank(in->type, old);
    uint64_t b_rank = rank(in->type, b);

    switch (in->mode) {
    case MODE_ADD:
        return old + b;
    case MODE_AND:
        return old & b;
    case MODE_OR:
        return old | b;
    case MODE_XOR:
        return old ^ b;
    case MODE_MIN:
        return old_rank < b_rank ? old : b;
    case MODE_MAX:
        return old_rank > b_rank ? old : b;
    case MODE_INC:
        return old_rank >= b_rank ? 0 : old + 1;
    case MODE_DEC:
        return old_rank == 0 || old_rank > b_rank ? b : old - 1;
    case MODE_CAS:
        return old_rank == b_rank ? c : old;
    default: /* exch */
        return b;
    }
}

uint64_t combine(const instruction *in, uint64_t old, uint64_t b, uint64_t c)
{
    const data_type *half = in->type->element;

    if (in->type->kind == KIND_INTEGER)
        return combine_integers(in, old, b, c);
    if (!half)
        return combine_floats(in, in->type, old, b);
    return pack_pair(half, combine_floats(in, half, old, b),
                     combine_floats(in, half, old >> half->bits, b >> half->bits));
}

/* The operands are `result_count` results, the address, and then the values. */
static void update(warp *w, const instruction *in, lane_mask lanes, unsigned result_count)
{
    unsigned bits = in->type->bits;
    uint8_t *pointers[WARP_SIZE];

    locate_lanes(w, lanes, operand_row(w, in, result_count), in->offsets[0],
                 access_of(in, ACCESS_READ | ACCESS_WRITE), pointers);
    for (unsigned i = 0; i < in->vector_length; i++) {
        const uint64_t *values = operand_row(w, in, result_count + 1 + i);
        const uint64_t *swaps = operand_row(w, in, result_count + 2);

        FOR_EACH_LANE(lane, lanes) {
            uint8_t *place = pointers[lane] + i * bits / 8;
            uint64_t old = load_bits(place, bits);

            store_bits(place, bits, combine(in, old, values[lane], swaps[lane]));
            if (result_count)
                operand_row(w, in, i)[lane] = old;
        }
    }
}

HANDLER(fetch_and_update)
{
    update(w, in, lanes, in->vector_length);
    w->block->polls++;
}

HANDLER(update_only)
{
    update(w, in, lanes, 0);
}

static bool has_room_for_operands(const instruction *in)
{
    return has_whole_bytes(in) && 2 * in->vector_length < MAX_OPERANDS;
}

enum {
    UPDATABLE = KIND_INTEGER | KIND_FLOAT | KIND_FLOAT_PAIR
};

const form atomic_forms[] = {
    {"atom", UPDATABLE, fetch_and_update, MODE_ANY, FLAG_COHERENT, has_room_for_operands},
    {"red", UPDATABLE, update_only, MODE_ANY, FLAG_COHERENT, has_room_for_operands},
    {0},
};
