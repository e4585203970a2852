/* Branches, and the ends of threads. */
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/instructions/lanes.h"

HANDLER(branch)
{
    warp_branch(w, lanes, in->target);
}

/* The parser puts a `bra` for each target after this one and the next, up to `in->target`. */
HANDLER(branch_by_index)
{
    uint32_t first = w->pc + 1;

    FOR_EACH_LANE(lane, lanes) {
        uint32_t index = (uint32_t)operand_row(w, in, 0)[lane];

        if (index >= in->target - first)
            ptx_fail(PTX_TRAP, "lane %u has no branch target %u", lane, index);
        warp_divert(w, 1U << lane, first + index);
    }
}

HANDLER(end_threads)
{
    w->live &= ~lanes;
    w->block->live_threads -= __builtin_popcount(lanes);
    warp_divert(w, lanes, w->pc);
}

HANDLER(trap)
{
    ptx_fail(PTX_TRAP, "trap");
}

HANDLER(pause_briefly)
{
    w->block->polls++;
}

const form control_forms[] = {
    {"bra", KIND_NONE, .run = branch},
    {"brx", KIND_NONE, .run = branch_by_index},
    {"ret", KIND_NONE, .run = end_threads, .mode = MODE_ANY},
    {"exit", KIND_NONE, .run = end_threads},
    {"trap", KIND_NONE, .run = trap},
    {"brkpt", KIND_NONE, .run = trap},
    {"nanosleep", KIND_INTEGER, .run = pause_briefly},
    {0},
};
