/* Barriers among the threads of a block. One with no count waits for every live thread. */
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/instructions/lanes.h"

static uint64_t reduction(const barrier *reached, instruction_mode mode)
{
    if (mode == MODE_AND)
        return reached->votes == reached->arrived;
    return mode == MODE_OR ? reached->votes > 0 : reached->votes;
}

/* A parked lane's last instruction is the one that it waits at. */
static void deliver_reduction(warp *w, const barrier *reached, lane_mask lanes)
{
    FOR_EACH_LANE(lane, lanes) {
        const instruction *in = &w->grid->kernel->code[w->lane_pc[lane] - 1];

        if (in->mode != MODE_NONE)
            operand_row(w, in, 0)[lane] = reduction(reached, in->mode);
    }
}

static void release_if_complete(thread_block *block, barrier *reached)
{
    uint32_t needed = reached->expected ? reached->expected : block->live_threads;

    if (reached->arrived == 0 || reached->arrived < needed)
        return;
    for (uint32_t i = 0; i < block->warp_count; i++) {
        if (reached->reduces)
            deliver_reduction(&block->warps[i], reached, reached->parked[i]);
        block->warps[i].parked &= ~reached->parked[i];
    }
    *reached = (barrier){0};
}

void release_barriers(thread_block *block)
{
    for (int i = 0; i < BARRIER_COUNT; i++)
        release_if_complete(block, &block->barriers[i]);
}

/* `operands` are the barrier's number and, if there are two, the count of threads expected. */
static barrier *arrive(warp *w, lane_mask lanes, const operand *operands, int operand_count)
{
    unsigned lane = __builtin_ctz(lanes);
    uint32_t index = (uint32_t)row_of(w, operands[0])[lane];

    if (index >= BARRIER_COUNT)
        ptx_fail(PTX_TRAP, "there is no barrier %u", index);

    barrier *reached = &w->block->barriers[index];
    reached->arrived += __builtin_popcount(lanes);
    reached->expected = operand_count == 2 ? (uint32_t)row_of(w, operands[1])[lane] : 0;
    return reached;
}

static void park(warp *w, barrier *reached, lane_mask lanes)
{
    reached->parked[w->index] |= lanes;
    w->parked |= lanes;
    warp_divert(w, lanes, w->pc);
    release_if_complete(w->block, reached);
}

HANDLER(arrive_and_wait)
{
    park(w, arrive(w, lanes, in->operands, in->operand_count), lanes);
}

HANDLER(arrive_and_go_on)
{
    release_if_complete(w->block, arrive(w, lanes, in->operands, in->operand_count));
    w->merge_pc = 0; /* lanes of this warp may have been released */
}

HANDLER(arrive_and_reduce)
{
    barrier *reached = arrive(w, lanes, in->operands + 1, in->operand_count - 2);

    reached->reduces = true;
    reached->votes +=
        __builtin_popcount(lanes & true_lanes(w, in->operands[in->operand_count - 1]));
    park(w, reached, lanes);
}

HANDLER(wait_for_warp)
{
    warp_gather(w, named_members(w, in, lanes));
}

static bool has_predicate(const instruction *in)
{
    return in->operand_count >= 3;
}

const form barrier_forms[] = {
    {"bar", KIND_NONE, .run = arrive_and_wait},
    {"bar", KIND_NONE, .run = arrive_and_go_on, .mode = MODE_ARRIVE},
    {"bar", KIND_NONE, .run = wait_for_warp, .mode = MODE_WARP},
    {"bar", KIND_INTEGER, .run = arrive_and_reduce, .mode = MODE_ANY, .fits = has_predicate},
    {"barrier", KIND_NONE, .run = arrive_and_wait},
    {"barrier", KIND_NONE, .run = arrive_and_go_on, .mode = MODE_ARRIVE},
    {"barrier", KIND_INTEGER, .run = arrive_and_reduce, .mode = MODE_ANY, .fits = has_predicate},
    {0},
};
