/* Plans a launch: packs the jobs for the kernel, and shares the blocks out among them. */
#include "kernels/check.h"

#include <assert.h>

#include "kernels/job.h"

enum {
    FEW_JOBS_KERNEL,
    MANY_JOBS_KERNEL,
    KERNEL_COUNT
};

const char *const nt_check_kernel_names[] = {
    [FEW_JOBS_KERNEL] = "nantrace_check_few",
    [MANY_JOBS_KERNEL] = "nantrace_check_many",
};
const unsigned nt_check_kernel_count = KERNEL_COUNT;

static_assert(sizeof(nt_many_jobs) <= sizeof((nt_check_launch){0}.argument), "too large to pass");
static_assert(sizeof(nt_scratch) == NT_CHECK_SCRATCH_BYTES, "the scratch is not all used");

/* A round is one turn of a warp's loop. Starting and reducing cost a warp about as much again. */
#define LEAST_ROUNDS_PER_WARP 2

/* A block counts in 32 bits. Half of that leaves room for its work to be uneven. */
#define MOST_ELEMENTS_PER_BLOCK (1ULL << 31)

/* With one block more for each job, block numbers then fit nt_device_job. */
#define MOST_BLOCKS   (1U << 14)
#define MOST_ELEMENTS (MOST_ELEMENTS_PER_BLOCK * MOST_BLOCKS / NT_CHECK_MAX_JOBS)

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

static uint8_t worst_misalignment(const nt_view *view)
{
    unsigned bytes = layouts[view->format].bytes;
    bool rows_differ = view->indirect;
    for (unsigned dim = 0; dim < view->rank; dim++)
        rows_differ |= view->strides[dim] * bytes % NT_VECTOR_BYTES != 0;
    return (uint8_t)(rows_differ ? NT_VECTOR_BYTES - bytes : view->address % NT_VECTOR_BYTES);
}

/* Makes the parts as small as the job's share of the scratch allows. Gives the rounds of work. */
static uint64_t plan_parts(const nt_check_job *job, nt_device_job *packed)
{
    uint64_t room = NT_SCRATCH_PARTS / at_least(job->shares, 1);
    uint64_t vectors = nt_cut_run(packed, layouts[packed->format]).vectors;
    uint64_t most_tiles = (room - NT_EDGE_PARTS) / NT_WARP;
    uint64_t vectors_each = at_least(nt_divide_up(vectors, most_tiles * NT_WARP), 1);
    packed->parts = (nt_part_plan){(uint32_t)(job->share * room), (uint32_t)vectors_each};

    /* No tile can be split between warps, so a long one asks for a warp to itself. */
    uint64_t tiles = nt_divide_up(vectors, vectors_each * NT_WARP);
    return tiles * at_most(vectors_each, LEAST_ROUNDS_PER_WARP);
}

/* Gives the rounds of work. */
static uint64_t plan_rows(const nt_view *view, nt_device_job *packed)
{
    for (unsigned dim = 0; dim < view->rank; dim++) {
        packed->grid.strides[dim] = view->strides[dim];
        packed->grid.sizes[dim] = (uint32_t)view->sizes[dim];
        packed->rows *= view->sizes[dim];
    }
    nt_row_cut cut = nt_cut_row(packed, layouts[view->format]);
    return packed->rows * cut.tiles + nt_divide_up(packed->rows * cut.slots, NT_WARP);
}

/* Gives the number of warps that the job could keep busy. */
static uint64_t pack_job(const nt_check_job *job, nt_device_job *packed)
{
    const nt_view *view = &job->view;
    *packed = (nt_device_job){
        .address = view->address,
        .run = view->run,
        .rows = 1,
        .result = job->result,
        .ticket = job->ticket,
        .kind = (uint8_t)job->kind,
        .format = (uint8_t)view->format,
        .rank = (uint8_t)view->rank,
        .misalignment = worst_misalignment(view),
        .indirect = view->indirect,
    };
    uint64_t rounds = job->kind == NT_JOB_SCAN ? plan_rows(view, packed) : plan_parts(job, packed);
    return at_least(nt_divide_up(rounds, LEAST_ROUNDS_PER_WARP), 1);
}

/* Gives each job the blocks that it wants, or its share of those that the device runs at once. */
static unsigned share_blocks(nt_device_job *jobs, const uint64_t *wanted, unsigned count,
                             unsigned multiprocessors)
{
    uint64_t all_wanted = 0;
    for (unsigned index = 0; index < count; index++)
        all_wanted += wanted[index];
    uint64_t resident =
        at_most((uint64_t)multiprocessors * NT_BLOCKS_PER_MULTIPROCESSOR, MOST_BLOCKS);

    uint64_t end = 0;
    for (unsigned index = 0; index < count; index++) {
        nt_device_job *job = &jobs[index];
        uint64_t share = wanted[index];
        if (all_wanted > resident)
            share = share * resident / all_wanted;
        end += at_least(share, nt_divide_up(job->rows * job->run, MOST_ELEMENTS_PER_BLOCK));
        job->end_block = (uint16_t)end;
    }
    return (unsigned)end;
}

void nt_check_plan(const nt_check_job *jobs, unsigned count, uint64_t scratch,
                   unsigned multiprocessors, nt_check_launch *launch)
{
    nt_many_jobs list;
    list.scratch = scratch;

    uint64_t wanted[NT_CHECK_MAX_JOBS], most_warps = 1;
    for (unsigned index = 0; index < count; index++) {
        uint64_t warps = pack_job(&jobs[index], &list.jobs[index]);
        wanted[index] = nt_divide_up(warps * NT_WARP, NT_BLOCK_THREADS);
        most_warps = at_least(warps, most_warps);
    }

    launch->kernel = count <= NT_FEW_JOBS ? FEW_JOBS_KERNEL : MANY_JOBS_KERNEL;
    launch->threads = (unsigned)at_most(most_warps * NT_WARP, NT_BLOCK_THREADS);
    launch->blocks = share_blocks(list.jobs, wanted, count, multiprocessors);
    memcpy(launch->argument, &list, offsetof(nt_many_jobs, jobs) + count * sizeof list.jobs[0]);
}
