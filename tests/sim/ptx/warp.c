/* Runs a warp: chooses the lanes that go next, and steps them through the program. */
#include <stdlib.h>

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/machine.h"
#include "tests/sim/ptx/specials.h"

/* Instructions in one turn. Turns let a loop that waits for another thread make progress. */
enum {
    TURN_LENGTH = 8192
};

/* A warp's registers and local memory. */
struct storage {
    struct storage *next_free;
    size_t capacity;
    _Alignas(64) row rows[];
};

/* The storage of the warp that ended last goes to the next that starts, still in the cache. */
static struct storage *free_storage;

static struct storage *take_storage(size_t bytes)
{
    struct storage *storage = free_storage;

    if (storage) {
        free_storage = storage->next_free;
        if (storage->capacity >= bytes)
            return storage;
        free(storage);
    }
    storage = allocate_aligned(sizeof *storage + bytes);
    storage->capacity = bytes;
    return storage;
}

void warp_release_storage(warp *w)
{
    if (!w->storage)
        return;
    w->storage->next_free = free_storage;
    free_storage = w->storage;
    w->storage = NULL;
}

static void start(warp *w)
{
    const ptx_kernel *kernel = w->grid->kernel;
    size_t local_bytes = (size_t)kernel->local_bytes * WARP_SIZE;

    w->storage = take_storage(kernel->register_count * sizeof(row) + local_bytes);
    w->rows[BANK_CONSTANTS] = kernel->constants;
    w->rows[BANK_REGISTERS] = w->storage->rows;
    w->local = memset(w->storage->rows + kernel->register_count, GARBAGE_BYTE, local_bytes);
    fill_specials(w);
}

void warp_divert(warp *w, lane_mask lanes, uint32_t target)
{
    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        w->lane_pc[lane] = has_lane(lanes, lane) ? target : w->lane_pc[lane];
    w->group &= ~lanes;
    w->merge_pc = 0;
}

void warp_branch(warp *w, lane_mask lanes, uint32_t target)
{
    /* Lanes that were set aside may be behind the group, where merge_pc does not look. */
    if (lanes == w->group && !(w->waiting | w->yielded))
        w->pc = target;
    else
        warp_divert(w, lanes, target);
}

bool warp_gather(warp *w, lane_mask members)
{
    if (!(members & w->live & ~w->group) || w->excused & w->group) {
        w->excused &= ~w->group;
        return true;
    }
    w->waiting |= w->group;
    warp_divert(w, w->group, w->pc - 1);
    return false;
}

/* The lowest program counter among some lanes that is `least` or more; UINT32_MAX if none is. */
static uint32_t lowest_pc(const warp *w, lane_mask lanes, uint32_t least)
{
    uint32_t lowest = UINT32_MAX;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        bool counts = has_lane(lanes, lane) & (w->lane_pc[lane] >= least);
        uint32_t pc = w->lane_pc[lane] | ((uint32_t)counts - 1);

        lowest = pc < lowest ? pc : lowest;
    }
    return lowest;
}

static lane_mask lanes_at(const warp *w, uint32_t pc)
{
    lane_mask lanes = 0;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++)
        lanes |= (lane_mask)(w->lane_pc[lane] == pc) << lane;
    return lanes;
}

/* Returns false if every lane has ended or is parked. */
static bool choose_group(warp *w)
{
    lane_mask unparked = w->live & ~w->parked;

    if (!unparked)
        return false;
    if (!(unparked & ~w->waiting & ~w->yielded))
        w->yielded = 0;
    if (!(unparked & ~w->waiting)) {
        w->excused |= w->waiting;
        w->waiting = 0;
    }
    w->pc = lowest_pc(w, unparked & ~w->waiting & ~w->yielded, 0);
    w->merge_pc = lowest_pc(w, unparked, w->pc + 1);
    w->group = unparked & lanes_at(w, w->pc);
    w->waiting &= ~w->group;
    w->yielded &= ~w->group;
    return true;
}

/* Whatever changes the group also clears merge_pc. Returns the number of instructions run. */
static unsigned run_group(warp *w, unsigned limit)
{
    grid *g = w->grid;
    const instruction *code = g->kernel->code;
    lane_mask group = w->group;
    unsigned steps = 0;

    for (; w->pc < w->merge_pc && steps < limit; steps++) {
        const instruction *in = &code[w->pc++];
        lane_mask lanes = in->guard.is_predicate ? group & true_lanes(w, in->guard) : group;

        g->current_instruction = in;
        if (lanes)
            in->run(w, in, lanes);
    }
    g->counters->instructions += (uint64_t)steps * __builtin_popcount(group);
    return steps;
}

void warp_run(warp *w)
{
    unsigned time_left = TURN_LENGTH;

    if (!w->storage)
        start(w);
    w->grid->current_warp = w;

    while (time_left > 0 && choose_group(w)) {
        lane_mask chosen = w->group;

        time_left -= run_group(w, time_left);
        warp_divert(w, w->group, w->pc);
        if (time_left == 0)
            w->yielded |= chosen & w->live & ~w->parked & ~w->waiting;
    }
    if (!w->live)
        warp_release_storage(w);
}
