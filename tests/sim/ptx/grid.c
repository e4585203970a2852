/* Runs a launch: its blocks one after another, in an order drawn from the seed.
 *
 * A block that seems to wait for another stays resident while more are started. Those are taken in
 * order of index, since single-pass scans rely on hardware starting earlier blocks first. */
#include <fenv.h>

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/machine.h"

#define MAX_BLOCKS (1ULL << 28)

typedef struct {
    grid grid;
    arena scratch;
    uint32_t block_count;
    uint32_t *shuffled;
    bool *started;
    uint32_t next_shuffled, next_in_order;
} schedule;

/* SplitMix64. */
static uint64_t next_random(grid *g)
{
    uint64_t bits = g->random += 0x9e3779b97f4a7c15;

    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

static uint32_t checked_volume(const uint32_t size[3], uint64_t limit, const char *what)
{
    unsigned __int128 volume = (unsigned __int128)size[0] * size[1] * size[2];

    if (volume == 0 || volume > limit)
        ptx_fail(PTX_UNSUPPORTED, "a %s of %u x %u x %u cannot be simulated", what, size[0],
                 size[1], size[2]);
    return (uint32_t)volume;
}

static void shuffle_blocks(schedule *s)
{
    s->shuffled = arena_allocate(&s->scratch, s->block_count * sizeof *s->shuffled);
    s->started = arena_allocate(&s->scratch, s->block_count * sizeof *s->started);
    for (uint32_t i = 0; i < s->block_count; i++) {
        uint64_t other = next_random(&s->grid) % (i + 1ULL);

        s->shuffled[i] = s->shuffled[other];
        s->shuffled[other] = i;
    }
}

/* Returns block_count if all have started. */
static uint32_t choose_block(schedule *s)
{
    while (s->next_in_order < s->block_count && s->started[s->next_in_order])
        s->next_in_order++;
    if (s->grid.resident || s->next_in_order == s->block_count)
        return s->next_in_order;
    while (s->started[s->shuffled[s->next_shuffled]])
        s->next_shuffled++;
    return s->shuffled[s->next_shuffled];
}

static void start_another_block(schedule *s)
{
    uint32_t number = choose_block(s);

    if (number == s->block_count)
        return;
    thread_block *block = block_create(&s->grid, number, next_random(&s->grid));
    s->started[number] = true;
    block->next = s->grid.resident;
    s->grid.resident = block;
}

static void remove_block(thread_block **link)
{
    thread_block *block = *link;

    *link = block->next;
    block_destroy(block);
}

static void run_blocks(void *argument)
{
    schedule *s = argument;
    grid *g = &s->grid;

    g->block_threads = checked_volume(g->launch->block, (uint64_t)MAX_WARPS * WARP_SIZE, "block");
    s->block_count = checked_volume(g->launch->grid, MAX_BLOCKS, "grid");
    shuffle_blocks(s);

    for (start_another_block(s); g->resident; start_another_block(s)) {
        for (thread_block **link = &g->resident; *link;) {
            if (block_run(*link))
                remove_block(link);
            else
                link = &(*link)->next;
        }
    }
}

static void explain_where(const grid *g)
{
    if (g->current_warp) {
        const uint32_t *block = g->current_warp->block->index;
        const char *text = g->current_instruction->text;

        ptx_explain(", at `%.*s` in warp %u of block (%u, %u, %u)", statement_length(text), text,
                    g->current_warp->index, block[0], block[1], block[2]);
    }
    ptx_explain(", in kernel %.*s", g->kernel->name.length, g->kernel->name.text);
}

static uint32_t shared_bytes(const ptx_kernel *kernel, const ptx_launch *launch)
{
    if (launch->dynamic_shared_bytes == 0)
        return kernel->signature.static_shared_bytes;
    return kernel->dynamic_shared_start + launch->dynamic_shared_bytes;
}

ptx_status ptx_run(ptx_kernel *kernel, const ptx_launch *launch, ptx_counters *counters)
{
    schedule s = {.grid = {.kernel = kernel,
                           .launch = launch,
                           .counters = counters,
                           .shared_bytes = shared_bytes(kernel, launch),
                           .random = launch->seed}};
    fenv_t host_environment;

    /* The program may have told its own processor to flush subnormals, or to trap. */
    fegetenv(&host_environment);
    fesetenv(FE_DFL_ENV);
    ptx_status status = ptx_try(run_blocks, &s);
    fesetenv(&host_environment);

    if (status != PTX_OK)
        explain_where(&s.grid);
    while (s.grid.resident)
        remove_block(&s.grid.resident);
    arena_free(&s.scratch);
    return status;
}
