/* Instructions by which the lanes of a warp exchange values. */
#include "tests/sim/ptx/instructions/lanes.h"

/* The lane that a shuffle reads from, or -1 if that lies outside the lane's segment. */
static int shuffle_source(instruction_mode mode, int lane, uint64_t b, uint64_t c)
{
    int step = (int)(b & 31);
    int segment_mask = (int)(c >> 8 & 31);
    int segment = lane & segment_mask;
    int bound = segment | ((int)(c & 31) & ~segment_mask);
    int source;

    if (mode == MODE_UP)
        return lane - step >= bound ? lane - step : -1;
    if (mode == MODE_DOWN)
        source = lane + step;
    else if (mode == MODE_BFLY)
        source = lane ^ step;
    else
        source = segment | (step & ~segment_mask);
    return source <= bound ? source : -1;
}

HANDLER(shuffle)
{
    const uint64_t *values = operand_row(w, in, 1);
    row results;
    row in_range;

    if (!warp_gather(w, named_members(w, in, lanes)))
        return;
    for (int lane = 0; lane < WARP_SIZE; lane++) {
        int source = shuffle_source(in->mode, lane, operand_row(w, in, 2)[lane],
                                    operand_row(w, in, 3)[lane]);

        results[lane] = values[source < 0 ? lane : source];
        in_range[lane] = source >= 0;
    }
    write_lanes(w, in->operands[0], results, lanes);
    write_lanes(w, in->second_result, in_range, lanes);
}

/* What one lane gets from a collective of `members`, all of which are active. */
typedef uint64_t collective(const warp *w, const instruction *in, unsigned lane, lane_mask members);

/* The operands are a result, a source and a member mask. Unless `is_personal`, lanes with the same
 * mask get the same result. Returns false if the lanes must first wait for others. */
static bool run_collective(warp *w, const instruction *in, lane_mask lanes, collective *compute,
                           bool is_personal)
{
    lane_mask last_members = 0;
    uint64_t result = 0;
    row results = {0};

    if (!warp_gather(w, named_members(w, in, lanes)))
        return false;
    FOR_EACH_LANE(lane, lanes) {
        lane_mask members = ((lane_mask)operand_row(w, in, 2)[lane] & lanes) | 1U << lane;

        if (is_personal || members != last_members)
            result = compute(w, in, lane, members);
        results[lane] = result;
        last_members = members;
    }
    write_lanes(w, in->operands[0], results, lanes);
    return true;
}

static uint64_t count_votes(const warp *w, const instruction *in, UNUSED unsigned lane,
                            lane_mask members)
{
    lane_mask ayes = true_lanes(w, in->operands[1]) & members;

    switch (in->mode) {
    case MODE_VOTE_ALL:
        return ayes == members;
    case MODE_VOTE_ANY:
        return ayes != 0;
    case MODE_UNI:
        return ayes == members || ayes == 0;
    default:
        return ayes;
    }
}

static uint64_t reduce_members(const warp *w, const instruction *in, unsigned lane,
                               lane_mask members)
{
    const uint64_t *values = operand_row(w, in, 1);
    uint64_t result = values[lane];

    FOR_EACH_LANE(other, members & ~(1U << lane))
        result = combine(in, result, values[other], 0);
    return result;
}

static uint64_t equal_members(const warp *w, const instruction *in, unsigned lane,
                              lane_mask members)
{
    const uint64_t *values = operand_row(w, in, 1);
    lane_mask equal = 0;

    FOR_EACH_LANE(other, members)
        equal |= (lane_mask)(((values[other] ^ values[lane]) & in->type->mask) == 0) << other;
    return in->mode == MODE_VOTE_ALL && equal != members ? 0 : equal;
}

HANDLER(vote)
{
    run_collective(w, in, lanes, count_votes, false);
}

HANDLER(reduce)
{
    run_collective(w, in, lanes, reduce_members, false);
}

HANDLER(match)
{
    if (!run_collective(w, in, lanes, equal_members, true))
        return;
    FOR_EACH_LANE(lane, lanes)
        row_of(w, in->second_result)[lane] = operand_row(w, in, 0)[lane] != 0;
}

HANDLER(elect)
{
    if (!warp_gather(w, named_members(w, in, lanes)))
        return;
    FOR_EACH_LANE(lane, lanes) {
        unsigned leader =
            __builtin_ctz(((lane_mask)operand_row(w, in, 1)[lane] & lanes) | 1U << lane);

        operand_row(w, in, 0)[lane] = leader;
        row_of(w, in->second_result)[lane] = lane == leader;
    }
}

VECTORISED(active_mask, lanes)

const form collective_forms[] = {
    {"shfl", KIND_INTEGER, .run = shuffle, .mode = MODE_ANY},
    {"vote", KIND_INTEGER, .run = vote, .mode = MODE_ANY},
    {"redux", KIND_INTEGER, .run = reduce, .mode = MODE_ANY},
    {"match", KIND_INTEGER, .run = match, .mode = MODE_ANY},
    {"elect", KIND_NONE, .run = elect},
    {"activemask", KIND_INTEGER, .run = active_mask},
    {0},
};
