/* What the planner tells the kernels, and the layout of the scratch. */
#ifndef NT_JOB_H
#define NT_JOB_H

#include "kernels/bits.h"
#include "kernels/check.h"

enum {
    NT_VECTOR_BYTES = 16,
    NT_WARP = 32,
    NT_LOADS_IN_FLIGHT = 4,
    NT_TILE_VECTORS = NT_WARP * NT_LOADS_IN_FLIGHT, /* what a warp loads at once */
    NT_TILE_BYTES = NT_TILE_VECTORS * NT_VECTOR_BYTES,

    NT_BLOCK_THREADS = 256,
    NT_BLOCKS_PER_MULTIPROCESSOR = 4,
    NT_FEW_JOBS = 4, /* as many as the kernel with the small parameter takes */

    NT_EDGE_PARTS = 2, /* a snapshot's head and tail */
};

/* A scan's rows are the runs of its view. It reads each as whole tiles, a warp to each, and then
 * the slots that are left over, a thread to each. A slot is as much of a row as lies in one vector.
 */
typedef struct {
    uint32_t tiles, tiles_per_row;
    uint64_t slots, slots_per_row;
    uint64_t strides[NT_CHECK_MAX_RANK];
    uint32_t inner_sizes[NT_CHECK_MAX_RANK - 1];
} nt_row_plan;

/* A snapshot's run is `head` elements, then aligned vectors, then a tail of the remaining elements.
 * Part i is lane i % 32 of tile i / 32, where a tile has `vectors_each` for each lane. The head
 * and the tail are parts too, and follow the last one that has a vector. */
typedef struct {
    uint64_t vectors;
    uint32_t head, vectors_each, head_part;
    uint32_t first_summary; /* in the scratch */
} nt_part_plan;

typedef struct {
    uint64_t address, run;
    uint64_t result, ticket;
    union {
        nt_row_plan rows;   /* of a scan */
        nt_part_plan parts; /* of a snapshot or a comparison */
    };
    uint16_t blocks, end_block; /* they follow those of the job before */
    uint8_t kind, format, rank;
    bool indirect;
} nt_device_job;

/* A kernel's parameter. */
#define NT_JOB_LIST(capacity)                                                                      \
    struct {                                                                                       \
        uint64_t scratch;                                                                          \
        nt_check_gate gate;                                                                        \
        nt_device_job jobs[capacity];                                                              \
    }
typedef NT_JOB_LIST(NT_FEW_JOBS) nt_few_jobs;
typedef NT_JOB_LIST(NT_CHECK_MAX_JOBS) nt_many_jobs;

/* What a snapshot keeps of one part. */
typedef struct __attribute__((aligned(8))) {
    uint32_t hash;
    uint8_t non_finite[NT_KIND_COUNT]; /* these saturate */
    uint8_t nan_classes;
} nt_part_summary;

/* Where the blocks of one job add up what they found. It is all zero between launches. */
typedef struct {
    uint64_t fields[15];
    uint32_t finished_blocks;
} nt_job_totals;

#define NT_SCRATCH_PARTS                                                                           \
    ((NT_CHECK_SCRATCH_BYTES - NT_CHECK_MAX_JOBS * sizeof(nt_job_totals)) / sizeof(nt_part_summary))

typedef struct {
    nt_job_totals totals[NT_CHECK_MAX_JOBS];
    nt_part_summary summaries[NT_SCRATCH_PARTS];
} nt_scratch;

NT_CONSTANT bool nt_job_has_parts(unsigned kind)
{
    return kind == NT_JOB_SNAPSHOT || kind == NT_JOB_COMPARE;
}

NT_CONSTANT uint64_t nt_divide_up(uint64_t dividend, uint64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

#endif
