/* Runs a block, by giving its warps turns. */
#include <stdlib.h>

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/machine.h"

/* After this many polls, a block is taken to be waiting for another. */
enum {
    PATIENCE = 2048
};

thread_block *block_create(grid *g, uint64_t number, uint64_t random)
{
    thread_block *block = allocate_aligned(sizeof *block + g->shared_bytes);

    memset(block, 0, offsetof(thread_block, warps));
    memset(block->shared, GARBAGE_BYTE, g->shared_bytes);
    for (int axis = 0; axis < 3; axis++) {
        block->index[axis] = (uint32_t)(number % g->launch->grid[axis]);
        number /= g->launch->grid[axis];
    }
    block->live_threads = g->block_threads;
    block->warp_count = (g->block_threads + WARP_SIZE - 1) / WARP_SIZE;
    block->first_warp = (uint32_t)(random % block->warp_count);

    for (uint32_t i = 0; i < block->warp_count; i++) {
        lane_mask live = (lane_mask)low_bits(g->block_threads - i * WARP_SIZE);

        block->warps[i] = (warp){.live = live, .index = i, .block = block, .grid = g};
    }
    return block;
}

void block_destroy(thread_block *block)
{
    for (uint32_t i = 0; i < block->warp_count; i++)
        warp_release_storage(&block->warps[i]);
    free(block);
}

bool block_run(thread_block *block)
{
    block->polls = 0;
    while (block->live_threads > 0 && block->polls < PATIENCE) {
        bool any_ran = false;

        for (uint32_t i = 0; i < block->warp_count; i++) {
            warp *w = &block->warps[(block->first_warp + i) % block->warp_count];

            if (w->live & ~w->parked) {
                warp_run(w);
                any_ran = true;
            }
        }
        if (!any_ran)
            ptx_fail(PTX_TRAP, "deadlock: every thread waits at a barrier that cannot complete");
        release_barriers(block);
    }
    return block->live_threads == 0;
}
