/* Plans a launch: packs the jobs for the kernel, and shares the blocks out among them. */
#include "kernels/check.h"

#include <assert.h>

#include "kernels/job.h"

enum {
    FEW_JOBS_KERNEL,
    MANY_JOBS_KERNEL,
    RELAY_KERNEL,
    KERNEL_COUNT
};

const char *const nt_check_kernel_names[] = {
    [FEW_JOBS_KERNEL] = "nantrace_check_few",
    [MANY_JOBS_KERNEL] = "nantrace_check_many",
    [RELAY_KERNEL] = "nantrace_relay",
};
const unsigned nt_check_kernel_count = KERNEL_COUNT;

static_assert(sizeof(nt_many_jobs) <= sizeof((nt_check_launch){0}.argument), "too large to pass");
static_assert(sizeof(nt_scratch) == NT_CHECK_SCRATCH_BYTES, "the scratch is not all used");

/* A round is one turn of a warp's loop. Starting and reducing cost a warp about as much again. */
#define LEAST_ROUNDS_PER_WARP 2

/* A warp counts in 32 bits. A block with this many is large enough to have eight. */
#define MOST_ELEMENTS_PER_BLOCK (1ULL << 31)

/* Within these, tile numbers fit 32 bits and block numbers 16. */
#define MOST_ELEMENTS (1ULL << 39)
#define MOST_BLOCKS   (1U << 15)

static const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;

static uint64_t at_most(uint64_t value, uint64_t limit)
{
    return value < limit ? value : limit;
}

static uint64_t at_least(uint64_t value, uint64_t limit)
{
    return value > limit ? value : limit;
}

bool nt_check_supports(const nt_view *view)
{
    if (view->format == NT_NO_FORMAT || view->rank > NT_CHECK_MAX_RANK)
        return false;
    for (unsigned dim = 1; dim < view->rank; dim++) {
        if (view->sizes[dim] > UINT32_MAX)
            return false;
    }
    uint64_t alignment = view->indirect ? sizeof(uint64_t) : layouts[view->format].bytes;
    return view->address % alignment == 0 && nt_view_elements(view) <= MOST_ELEMENTS;
}

/* The most bytes by which a row starts past an aligned vector. */
static uint64_t worst_misalignment(const nt_view *view)
{
    unsigned bytes = layouts[view->format].bytes;
    bool rows_differ = view->indirect;
    for (unsigned dim = 0; dim < view->rank; dim++)
        rows_differ |= view->strides[dim] * bytes % NT_VECTOR_BYTES != 0;
    return rows_differ ? NT_VECTOR_BYTES - bytes : view->address % NT_VECTOR_BYTES;
}

/* Cuts every row alike, in a way that suits the worst aligned. Gives the rounds of work. */
static uint64_t plan_rows(const nt_view *view, nt_row_plan *plan)
{
    uint64_t rows = 1;
    for (unsigned dim = 0; dim < view->rank; dim++) {
        rows *= view->sizes[dim];
        plan->strides[dim] = view->strides[dim];
        if (dim > 0)
            plan->inner_sizes[dim - 1] = (uint32_t)view->sizes[dim];
    }

    nt_layout layout = layouts[view->format];
    uint64_t bytes = view->run * layout.bytes, misalignment = worst_misalignment(view);
    uint64_t longest_head = misalignment ? NT_VECTOR_BYTES - layout.bytes : 0;
    if (nt_is_float(layout) && bytes > longest_head)
        plan->tiles_per_row = (uint32_t)((bytes - longest_head) / NT_TILE_BYTES);
    plan->slots_per_row = nt_divide_up(misalignment + bytes, NT_VECTOR_BYTES) -
                          (uint64_t)plan->tiles_per_row * NT_TILE_VECTORS;

    plan->tiles = (uint32_t)(rows * plan->tiles_per_row);
    plan->slots = rows * plan->slots_per_row;
    return plan->tiles + nt_divide_up(plan->slots, NT_WARP);
}

/* Makes the parts as small as the job's share of the scratch allows. Gives the rounds of work. */
static uint64_t plan_parts(const nt_check_job *job, nt_part_plan *plan)
{
    const nt_view *view = &job->view;
    unsigned bytes = layouts[view->format].bytes;
    plan->head = (uint32_t)at_most((0 - view->address) % NT_VECTOR_BYTES / bytes, view->run);
    plan->vectors = (view->run - plan->head) * bytes / NT_VECTOR_BYTES;

    uint64_t room = NT_SCRATCH_PARTS / at_least(job->shares, 1);
    uint64_t most_parts = (room - NT_EDGE_PARTS) / NT_WARP * NT_WARP;
    plan->first_summary = (uint32_t)(job->share * room);
    plan->vectors_each = (uint32_t)at_least(nt_divide_up(plan->vectors, most_parts), 1);

    uint64_t tile = (uint64_t)plan->vectors_each * NT_WARP;
    plan->head_part =
        (uint32_t)(plan->vectors / tile * NT_WARP + at_most(plan->vectors % tile, NT_WARP));

    /* No tile can be split between warps, so a long one asks for a warp to itself. */
    return nt_divide_up(plan->head_part, NT_WARP) *
           at_most(plan->vectors_each, LEAST_ROUNDS_PER_WARP);
}

/* Gives the number of warps that the job could keep busy. */
static uint64_t pack_job(const nt_check_job *job, nt_device_job *packed)
{
    const nt_view *view = &job->view;
    *packed = (nt_device_job){
        .address = view->address,
        .run = view->run,
        .result = job->result,
        .ticket = job->ticket,
        .kind = (uint8_t)job->kind,
        .format = (uint8_t)view->format,
        .rank = (uint8_t)view->rank,
        .indirect = view->indirect,
    };
    uint64_t rounds = nt_job_has_parts(job->kind) ? plan_parts(job, &packed->parts)
                                                  : plan_rows(view, &packed->rows);
    return at_least(nt_divide_up(rounds, LEAST_ROUNDS_PER_WARP), 1);
}

/* Gives each job the blocks that it wants, or its share of those that the device runs at once. */
static unsigned share_blocks(const nt_check_job *jobs, const uint64_t *wanted, unsigned count,
                             unsigned multiprocessors, nt_device_job *packed)
{
    uint64_t all_wanted = 0;
    for (unsigned index = 0; index < count; index++)
        all_wanted += wanted[index];
    uint64_t resident =
        at_most((uint64_t)multiprocessors * NT_BLOCKS_PER_MULTIPROCESSOR, MOST_BLOCKS);
    uint64_t spare = resident - at_most(count, resident); /* once each job has one */

    uint64_t end = 0;
    for (unsigned index = 0; index < count; index++) {
        uint64_t share = wanted[index];
        if (all_wanted > resident)
            share = 1 + share * spare / all_wanted;
        uint64_t elements = nt_view_elements(&jobs[index].view);
        uint64_t blocks = at_least(share, nt_divide_up(elements, MOST_ELEMENTS_PER_BLOCK));
        end += blocks;
        packed[index].blocks = (uint16_t)blocks;
        packed[index].end_block = (uint16_t)end;
    }
    return (unsigned)end;
}

void nt_check_plan(const nt_check_job *jobs, unsigned count, uint64_t scratch,
                   unsigned multiprocessors, nt_check_launch *launch)
{
    nt_many_jobs list;
    list.scratch = scratch;
    list.gate = (nt_check_gate){0};

    uint64_t wanted[NT_CHECK_MAX_JOBS], most_warps = 1;
    for (unsigned index = 0; index < count; index++) {
        uint64_t warps = pack_job(&jobs[index], &list.jobs[index]);
        wanted[index] = nt_divide_up(warps * NT_WARP, NT_BLOCK_THREADS);
        most_warps = at_least(warps, most_warps);
    }

    launch->kernel = count <= NT_FEW_JOBS ? FEW_JOBS_KERNEL : MANY_JOBS_KERNEL;
    launch->threads = (unsigned)at_most(most_warps * NT_WARP, NT_BLOCK_THREADS);
    launch->blocks = share_blocks(jobs, wanted, count, multiprocessors, list.jobs);
    memcpy(launch->argument, &list, offsetof(nt_many_jobs, jobs) + count * sizeof list.jobs[0]);
}

void nt_check_set_gate(nt_check_launch *launch, nt_check_gate gate)
{
    memcpy((char *)launch->argument + offsetof(nt_many_jobs, gate), &gate, sizeof gate);
}

void nt_check_plan_nothing(nt_check_launch *launch)
{
    *launch = (nt_check_launch){.kernel = FEW_JOBS_KERNEL, .blocks = 1, .threads = NT_WARP};
}

void nt_check_plan_relay(const nt_check_relay *relay, nt_check_launch *launch)
{
    launch->kernel = RELAY_KERNEL;
    launch->threads = NT_BLOCK_THREADS;
    launch->blocks = (unsigned)at_least(nt_divide_up(relay->count, NT_BLOCK_THREADS / NT_WARP), 1);
    memcpy(launch->argument, relay, sizeof *relay);
}

size_t nt_check_scratch_bytes(unsigned thinning)
{
    size_t parts = thinning ? NT_SCRATCH_PARTS / thinning : 0;
    return offsetof(nt_scratch, summaries) + parts * sizeof(nt_part_summary);
}
