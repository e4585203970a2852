/* The special registers, such as %tid.x. */
#include "tests/sim/ptx/specials.h"

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/machine.h"

typedef enum {
    FIXED,
    THREAD_INDEX,
    BLOCK_SIZE,
    BLOCK_INDEX,
    GRID_SIZE,
    LANE,
    WARP_INDEX,
    LANE_MASK,
    DYNAMIC_SHARED_SIZE,
    TOTAL_SHARED_SIZE,
} quantity;

typedef struct {
    const char *name;
    quantity gives;
    unsigned detail; /* the axis, the lanes to include, or the fixed value */
} special;

static const special specials[] = {
    {"%tid.x", THREAD_INDEX, 0},
    {"%tid.y", THREAD_INDEX, 1},
    {"%tid.z", THREAD_INDEX, 2},
    {"%ntid.x", BLOCK_SIZE, 0},
    {"%ntid.y", BLOCK_SIZE, 1},
    {"%ntid.z", BLOCK_SIZE, 2},
    {"%ctaid.x", BLOCK_INDEX, 0},
    {"%ctaid.y", BLOCK_INDEX, 1},
    {"%ctaid.z", BLOCK_INDEX, 2},
    {"%nctaid.x", GRID_SIZE, 0},
    {"%nctaid.y", GRID_SIZE, 1},
    {"%nctaid.z", GRID_SIZE, 2},
    {"%laneid", LANE, 0},
    {"%warpid", WARP_INDEX, 0},
    {"%lanemask_eq", LANE_MASK, IS_EQUAL},
    {"%lanemask_lt", LANE_MASK, IS_LESS},
    {"%lanemask_le", LANE_MASK, IS_LESS | IS_EQUAL},
    {"%lanemask_gt", LANE_MASK, IS_GREATER},
    {"%lanemask_ge", LANE_MASK, IS_GREATER | IS_EQUAL},
    {"%dynamic_smem_size", DYNAMIC_SHARED_SIZE, 0},
    {"%total_smem_size", TOTAL_SHARED_SIZE, 0},
    {"%nwarpid", FIXED, MAX_WARPS},
    {"%smid", FIXED, 0},
    {"%nsmid", FIXED, 1},
    {"%cluster_ctarank", FIXED, 0},
    {"%cluster_nctarank", FIXED, 1},
};

static const char *const clocks[] = {"%clock", "%clock64", "%globaltimer", "%globaltimer_lo"};

unsigned special_count(void)
{
    return COUNT_OF(specials);
}

int find_special(token name)
{
    for (size_t i = 0; i < COUNT_OF(specials); i++)
        if (token_is(name, specials[i].name))
            return (int)i;
    return -1;
}

bool is_clock(token name)
{
    for (size_t i = 0; i < COUNT_OF(clocks); i++)
        if (token_is(name, clocks[i]))
            return true;
    return false;
}

/* Most blocks are one-dimensional, and division is slow. */
static uint32_t thread_index(const warp *w, unsigned lane, unsigned axis)
{
    const uint32_t *size = w->grid->launch->block;
    uint32_t thread = w->index * WARP_SIZE + lane;

    if (size[0] == w->grid->block_threads)
        return axis == 0 ? thread : 0;
    for (unsigned inner = 0; inner < axis; inner++)
        thread /= size[inner];
    return thread % size[axis];
}

static lane_mask lanes_compared_to(unsigned lane, unsigned outcomes)
{
    lane_mask own = 1U << lane;
    lane_mask below = own - 1;

    return (outcomes & IS_LESS ? below : 0) | (outcomes & IS_EQUAL ? own : 0) |
           (outcomes & IS_GREATER ? ~(below | own) : 0);
}

static uint32_t special_value(const warp *w, const special *wanted, unsigned lane)
{
    const ptx_launch *launch = w->grid->launch;

    switch (wanted->gives) {
    case THREAD_INDEX:
        return thread_index(w, lane, wanted->detail);
    case BLOCK_SIZE:
        return launch->block[wanted->detail];
    case BLOCK_INDEX:
        return w->block->index[wanted->detail];
    case GRID_SIZE:
        return launch->grid[wanted->detail];
    case LANE:
        return lane;
    case WARP_INDEX:
        return w->index;
    case LANE_MASK:
        return lanes_compared_to(lane, wanted->detail);
    case DYNAMIC_SHARED_SIZE:
        return launch->dynamic_shared_bytes;
    case TOTAL_SHARED_SIZE:
        return w->grid->shared_bytes;
    default:
        return wanted->detail;
    }
}

void fill_specials(warp *w)
{
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        uint64_t *values = w->rows[BANK_REGISTERS][FIRST_SPECIAL_REGISTER + i];

        if (w->grid->kernel->specials_used >> i & 1)
            for (unsigned lane = 0; lane < WARP_SIZE; lane++)
                values[lane] = special_value(w, &specials[i], lane);
    }
}
