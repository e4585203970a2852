/* The state of a running launch: its grid, blocks and warps. */
#ifndef SIM_PTX_MACHINE_H
#define SIM_PTX_MACHINE_H

#include "tests/sim/ptx/program.h"

enum {
    MAX_WARPS = 32,
    BARRIER_COUNT = 16,
    CACHED_SPANS = 8
};

/* Shared and local memory start full of this, which is NaN in every float format. */
enum {
    GARBAGE_BYTE = 0xff
};

typedef struct thread_block thread_block;

typedef struct {
    const ptx_kernel *kernel;
    const ptx_launch *launch;
    ptx_counters *counters;
    uint32_t block_threads, shared_bytes;
    uint64_t random;
    ptx_span spans[CACHED_SPANS];
    unsigned spans_found;
    thread_block *resident; /* blocks that have started and not finished */
    /* Where a failure happened. */
    const warp *current_warp;
    const instruction *current_instruction;
} grid;

/* Each lane has a program counter. The lanes with the lowest run together as the group, until they
 * part or reach the next lowest. */
struct warp {
    row *rows[BANK_COUNT];
    lane_mask group;
    uint32_t pc;       /* the group's next instruction */
    uint32_t merge_pc; /* from here on the group must be chosen again */
    lane_mask live;
    lane_mask parked;            /* at a barrier of the block */
    lane_mask waiting;           /* for other lanes to reach a collective instruction */
    lane_mask excused;           /* from waiting any longer, since no other lane can come */
    lane_mask yielded;           /* ran out of time, so the others go first */
    uint32_t index;              /* in its block */
    uint32_t lane_pc[WARP_SIZE]; /* stale for the group */
    uint8_t *local;              /* lane after lane */
    struct storage *storage;
    thread_block *block;
    grid *grid;
};

typedef struct {
    uint32_t arrived, votes; /* threads; those whose predicate was true */
    uint32_t expected;       /* or 0 for every live thread */
    bool reduces;
    lane_mask parked[MAX_WARPS];
} barrier;

struct thread_block {
    thread_block *next;
    uint32_t index[3];
    uint32_t warp_count, first_warp;
    uint32_t live_threads;
    uint32_t polls; /* instructions that may have looked for what another block stores */
    barrier barriers[BARRIER_COUNT];
    warp warps[MAX_WARPS];
    _Alignas(16) uint8_t shared[];
};

/* Visits the lanes of a mask, lowest first. */
#define FOR_EACH_LANE(lane, mask)                                                                  \
    for (unsigned lane##_left = (mask), (lane);                                                    \
         lane##_left && ((lane) = __builtin_ctz(lane##_left), true);                               \
         lane##_left &= lane##_left - 1)

static inline bool has_lane(lane_mask lanes, unsigned lane)
{
    return lanes >> lane & 1;
}

static inline uint64_t *row_of(const warp *w, operand which)
{
    return w->rows[which.bank][which.index];
}

/* The lanes in which a predicate, negated or not, is true. */
static inline lane_mask true_lanes(const warp *w, operand predicate)
{
    const uint64_t *values = row_of(w, predicate);
    uint64_t lanes = 0;

#pragma GCC unroll 1 /* or it is unrolled before it can be vectorised */
    for (uint64_t lane = 0; lane < WARP_SIZE; lane++)
        lanes |= (values[lane] & 1) << lane;
    return (lane_mask)(predicate.negated ? ~lanes : lanes);
}

/* block.c */
thread_block *block_create(grid *g, uint64_t number, uint64_t random);
void block_destroy(thread_block *block);
bool block_run(thread_block *block); /* false if it stopped early, to let other blocks run */

/* warp.c */
void warp_run(warp *w); /* for one turn */
void warp_release_storage(warp *w);
void warp_branch(warp *w, lane_mask lanes, uint32_t target);
void warp_divert(warp *w, lane_mask lanes, uint32_t target); /* takes them out of the group */

/* Whether the live lanes among `members` are all in the group. If not, the group waits for them,
 * and runs the current instruction again later. */
bool warp_gather(warp *w, lane_mask members);

/* instructions/barrier.c: frees the threads at each barrier that all have reached. */
void release_barriers(thread_block *block);

#endif
