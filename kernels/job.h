/* What the planner tells the kernels, and how both of them divide a job's work. */
#ifndef NT_JOB_H
#define NT_JOB_H

#include "kernels/bits.h"
#include "kernels/check.h"

enum {
    NT_VECTOR_BYTES = 16,
    NT_WARP = 32,
    NT_LOADS_IN_FLIGHT = 4,
    NT_TILE_VECTORS = NT_WARP * NT_LOADS_IN_FLIGHT, /* what a warp loads at once */

    NT_BLOCK_THREADS = 256,
    NT_BLOCKS_PER_MULTIPROCESSOR = 4,
    NT_FEW_JOBS = 4, /* as many as the kernel with the small parameter takes */

    NT_EDGE_PARTS = 2, /* a snapshot's elements before its first vector, and after its last */
};

/* The outer dimensions. Each of their indices starts a row: one run of the view. */
typedef struct {
    uint64_t strides[NT_CHECK_MAX_RANK];
    uint32_t sizes[NT_CHECK_MAX_RANK]; /* but for the outermost, which the rows imply */
} nt_row_grid;

/* Where a snapshot's summaries lie in the scratch, and how much each of them covers. */
typedef struct {
    uint32_t first, vectors_each;
} nt_part_plan;

typedef struct {
    uint64_t address, run, rows;
    uint64_t result, ticket;
    union {
        nt_row_grid grid;   /* of a scan */
        nt_part_plan parts; /* of a snapshot or a comparison */
    };
    uint16_t end_block; /* its blocks follow those of the job before */
    uint8_t kind, format, rank;
    uint8_t misalignment; /* the most bytes by which a row starts past an aligned vector */
    bool indirect;
} nt_device_job;

/* A kernel's parameter. */
#define NT_JOB_LIST(capacity)                                                                      \
    struct {                                                                                       \
        uint64_t scratch;                                                                          \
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

NT_CONSTANT uint64_t nt_divide_up(uint64_t dividend, uint64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* A scan reads each row as whole tiles, a warp to each, and then the slots that are left over, a
 * thread to each. A slot is as much of the row as lies in one aligned vector. */
typedef struct {
    uint64_t tiles, slots;
} nt_row_cut;

NT_INLINE nt_row_cut nt_cut_row(const nt_device_job *job, nt_layout layout)
{
    uint64_t bytes = job->run * layout.bytes;
    uint64_t longest_head = job->misalignment ? NT_VECTOR_BYTES - layout.bytes : 0;
    nt_row_cut cut = {0, nt_divide_up(job->misalignment + bytes, NT_VECTOR_BYTES)};
    if (nt_is_float(layout) && bytes > longest_head) {
        cut.tiles = (bytes - longest_head) / NT_VECTOR_BYTES / NT_TILE_VECTORS;
        cut.slots -= cut.tiles * NT_TILE_VECTORS;
    }
    return cut;
}

/* A snapshot's run is `head` elements, then aligned vectors, then the remaining elements. */
typedef struct {
    uint64_t head, vectors;
} nt_run_cut;

NT_INLINE nt_run_cut nt_cut_run(const nt_device_job *job, nt_layout layout)
{
    uint64_t unaligned = (0 - job->address) % NT_VECTOR_BYTES / layout.bytes;
    nt_run_cut cut = {unaligned < job->run ? unaligned : job->run, 0};
    cut.vectors = (job->run - cut.head) * layout.bytes / NT_VECTOR_BYTES;
    return cut;
}

#endif
