// The check kernels: each block finds its job, and runs the code for that job's kind and format.
#include "kernels/reduce.cuh"
#include "kernels/snapshot.cuh"

template <nt_format Format>
DEVICE void check_floats(const nt_device_job &job, nt_scratch *scratch, Crew crew,
                         Findings &findings)
{
    if constexpr (nt_is_float(layout_of(Format))) {
        if (job.kind == NT_JOB_SCAN)
            scan_floats<Format>(job, crew, findings);
        else
            snapshot_or_compare<Format>(job, scratch, crew, findings);
    }
}

__constant__ const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;

template <class JobList> DEVICE void check(const JobList &list)
{
    unsigned index = 0, first_block = 0;
    while (blockIdx.x >= list.jobs[index].end_block)
        first_block = list.jobs[index++].end_block;

    const nt_device_job &job = list.jobs[index];
    auto *scratch = reinterpret_cast<nt_scratch *>(list.scratch);
    unsigned blocks = job.end_block - first_block;
    Crew crew = {(blockIdx.x - first_block) * blockDim.x + threadIdx.x, blocks * blockDim.x};

    Findings findings;
    if (nt_is_float(layouts[job.format])) {
        switch (job.format) {
#define FORMAT_CASE(id, ...)                                                                       \
    case id:                                                                                       \
        check_floats<id>(job, scratch, crew, findings);                                            \
        break;
            NT_FORMATS(FORMAT_CASE)
        }
    } else {
        scan_integers(job, layouts[job.format], crew, findings);
    }
    finish_job(job, layouts[job.format], scratch->totals[index], blocks, findings);
}

#define KERNEL                                                                                     \
    extern "C" __global__ __launch_bounds__(NT_BLOCK_THREADS, NT_BLOCKS_PER_MULTIPROCESSOR)

// A launch takes longer the larger its parameter is, and most ops have few operands.
KERNEL void nantrace_check_few(const nt_few_jobs list)
{
    check(list);
}

KERNEL void nantrace_check_many(const nt_many_jobs list)
{
    check(list);
}
