// The check kernels: each block finds its job, and runs the code for that job's kind and format.
#include "kernels/reduce.cuh"
#include "kernels/snapshot.cuh"

__constant__ const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;

// Calls visit(format as a type) for a float format, and does nothing for any other.
template <class Visit> DEVICE void with_float_format(unsigned format, Visit visit)
{
#define FORMAT_CASE(id, ...)                                                                       \
    case id:                                                                                       \
        if constexpr (nt_is_float(layout_of(id)))                                                  \
            visit(std::integral_constant<nt_format, id>());                                        \
        break;
    switch (format) {
        NT_FORMATS(FORMAT_CASE)
    }
}

DEVICE WarpFindings run_job(const nt_device_job &job, nt_scratch *scratch, Crew crew)
{
    if (nt_job_has_parts(job.kind)) {
        WarpFindings pooled;
        with_float_format(job.format, [&](auto format) {
            pooled = snapshot_or_compare<format.value>(job, scratch, crew);
        });
        return pooled;
    }

    Findings findings;
    if (nt_is_float(layouts[job.format]))
        with_float_format(job.format,
                          [&](auto format) { findings = scan_floats<format.value>(job, crew); });
    else
        findings = scan_integers(job, layouts[job.format], crew);
    return reduce_warp(findings);
}

template <class JobList> DEVICE void check(const JobList &list)
{
    if (list.gate.address && *reinterpret_cast<uint32_t *>(list.gate.address) != list.gate.key)
        return;

    unsigned index = 0;
    while (blockIdx.x >= list.jobs[index].end_block)
        index++;

    const nt_device_job &job = list.jobs[index];
    auto *scratch = reinterpret_cast<nt_scratch *>(list.scratch);
    unsigned block = blockIdx.x - (job.end_block - job.blocks);
    Crew crew = {block * blockDim.x + threadIdx.x, job.blocks * blockDim.x};
    finish_job(job, layouts[job.format], scratch->totals[index], run_job(job, scratch, crew));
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

// A warp copies each result, a word to a lane. The host may be reading the one that it replaces, so
// the ticket changes both before and after.
KERNEL void nantrace_relay(const nt_check_relay relay)
{
    constexpr unsigned WORDS = sizeof(nt_check_result) / sizeof(uint64_t);
    constexpr unsigned TICKET = offsetof(nt_check_result, ticket) / sizeof(uint64_t);
    static_assert(WORDS <= NT_WARP);

    unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned index = thread / NT_WARP, word = thread % NT_WARP;
    if (thread == 0)
        *reinterpret_cast<uint32_t *>(relay.gate) = 0;
    if (index >= relay.count)
        return;

    uint64_t position = relay.first_position + index, ticket = nt_relay_ticket(position);
    auto *from = reinterpret_cast<const uint64_t *>(relay.blocks[index / NT_RELAY_BLOCK_RESULTS]) +
                 index % NT_RELAY_BLOCK_RESULTS * WORDS;
    auto *to = reinterpret_cast<volatile uint64_t *>(relay.ring) +
               position % NT_RELAY_RING_RESULTS * WORDS;

    // A graph on another stream may have come round the ring already.
    if (__any_sync(ALL_LANES, word == TICKET && to[TICKET] > ticket))
        return;
    if (word == TICKET)
        to[TICKET] = ticket - 1;
    __threadfence_system();
    __syncwarp();
    if (word < WORDS && word != TICKET)
        to[word] = from[word];
    __threadfence_system();
    __syncwarp();
    if (word == TICKET)
        to[TICKET] = ticket;
}
