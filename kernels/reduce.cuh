// Combines the threads' findings by warp, by block and by job, and publishes the result.
#pragma once

#include "kernels/findings.cuh"

constexpr unsigned ALL_LANES = 0xFFFFFFFF;

static_assert(FIELD_COUNT <= sizeof nt_job_totals::fields / sizeof(uint64_t));

#if __CUDA_ARCH__ >= 800
#define WARP_REDUCE(value, intrinsic, combined) intrinsic(ALL_LANES, value)
#else
#define WARP_REDUCE(value, intrinsic, combined)                                                    \
    by_shuffles(value, [](uint32_t a, uint32_t b) { return combined; })

template <class Combine> DEVICE uint32_t by_shuffles(uint32_t value, Combine combine)
{
#pragma unroll
    for (unsigned distance = NT_WARP / 2; distance > 0; distance /= 2)
        value = combine(value, __shfl_xor_sync(ALL_LANES, value, distance));
    return value;
}
#endif

DEVICE uint32_t warp_sum(uint32_t value)
{
    return WARP_REDUCE(value, __reduce_add_sync, a + b);
}

DEVICE uint32_t warp_union(uint32_t value)
{
    return WARP_REDUCE(value, __reduce_or_sync, a | b);
}

DEVICE uint32_t warp_max(uint32_t value)
{
    return WARP_REDUCE(value, __reduce_max_sync, max(a, b));
}

DEVICE uint64_t warp_max(uint64_t value)
{
    uint32_t high = warp_max(uint32_t(value >> 32));
    return uint64_t{high} << 32 | warp_max(value >> 32 == high ? uint32_t(value) : 0);
}

// Lane i carries field i, so that all fields move at once.
struct WarpFindings {
    uint64_t mine = 0;

    DEVICE void merge(WarpFindings other)
    {
        unsigned field = threadIdx.x % NT_WARP;
        if (field < FIRST_MAXIMUM)
            mine += other.mine;
        else
            mine = field == CHANGE_KINDS ? mine | other.mine : max(mine, other.mine);
    }
};

// Groups of fields that no lane touched are skipped.
DEVICE WarpFindings reduce_warp(const Findings &findings)
{
    uint64_t mine = 0;
    auto keep = [&](unsigned field, uint64_t value) {
        if (threadIdx.x % NT_WARP == field)
            mine = value;
    };
    auto keep_sums = [&](unsigned first, unsigned end) {
#pragma unroll
        for (unsigned field = first; field < end; field++)
            keep(field, warp_sum(findings.counts[field]));
    };

    if (__any_sync(ALL_LANES, findings.counts[ELEMENTS])) {
        keep_sums(ELEMENTS, AT_LIMIT);
        keep(NOT_LEAST, warp_max(findings.not_least));
        keep(GREATEST, warp_max(findings.greatest));
    }
    if (__any_sync(ALL_LANES, findings.counts[AT_LIMIT] || findings.not_first_bad)) {
        keep_sums(AT_LIMIT, FIRST_MAXIMUM);
        keep(NOT_FIRST_BAD, warp_max(findings.not_first_bad));
        keep(LAST_BAD, warp_max(findings.last_bad));
    }
    if (__any_sync(ALL_LANES, findings.change_kinds || findings.change_end)) {
        keep(NOT_CHANGE_BEGIN, warp_max(findings.not_change_begin));
        keep(CHANGE_END, warp_max(findings.change_end));
        keep(CHANGE_KINDS, warp_union(findings.change_kinds));
    }
    return {mine};
}

DEVICE void combine_atomically(unsigned field, unsigned long long *total, uint64_t value)
{
    if (field < FIRST_MAXIMUM)
        atomicAdd(total, value);
    else if (field == CHANGE_KINDS)
        atomicOr(total, value);
    else
        atomicMax(total, value);
}

// Adds a block's fields to its job's. The block that comes last takes the totals, and leaves zeros.
DEVICE bool join_other_blocks(nt_job_totals &totals, unsigned blocks, uint64_t &mine)
{
    unsigned field = threadIdx.x;
    auto *fields = reinterpret_cast<unsigned long long *>(totals.fields);
    if (mine)
        combine_atomically(field, &fields[field], mine);
    __threadfence();
    __syncwarp();

    bool last = field == 0 && atomicInc(&totals.finished_blocks, blocks - 1) == blocks - 1;
    if (!__any_sync(ALL_LANES, last))
        return false;
    __syncwarp();
    __threadfence();
    if (field < FIELD_COUNT)
        mine = atomicExch(&fields[field], 0);
    return true;
}

DEVICE void publish(const nt_device_job &job, nt_layout layout, const uint64_t *fields)
{
    nt_stats stats = {};
    stats.elements = fields[ELEMENTS];
    stats.zeros = fields[ZEROS];
    stats.subnormals = fields[SUBNORMALS];
    stats.at_limit = fields[AT_LIMIT];
    uint64_t non_finite = 0;
#pragma unroll
    for (unsigned kind = 0; kind < NT_KIND_COUNT; kind++)
        non_finite += stats.non_finite[kind] = fields[NON_FINITE + kind];
    if (non_finite < stats.elements) {
        stats.min = nt_ordinal_value(layout, int64_t(~fields[NOT_LEAST] ^ ORDINAL_BIAS));
        stats.max = nt_ordinal_value(layout, int64_t(fields[GREATEST] ^ ORDINAL_BIAS));
    }
    stats.first_bad = non_finite ? ~fields[NOT_FIRST_BAD] : 0;
    stats.last_bad = fields[LAST_BAD];

    auto *result = reinterpret_cast<nt_check_result *>(job.result);
    result->stats = stats;
    result->change.begin = fields[CHANGE_END] ? ~fields[NOT_CHANGE_BEGIN] : 0;
    result->change.end = fields[CHANGE_END];
    result->change.gained = nt_kinds(fields[CHANGE_KINDS] % (1U << KEPT_SHIFT));
    result->change.kept = nt_kinds(fields[CHANGE_KINDS] >> KEPT_SHIFT);
    __threadfence_system();
    *static_cast<volatile uint64_t *>(&result->ticket) = job.ticket;
}

// A lane takes each element. The fence puts it before the ticket, which another lane stores.
DEVICE void publish_sample(const nt_device_job &job, unsigned lane)
{
    static_assert(NT_SAMPLE_SIZE == NT_WARP);
    auto *elements = reinterpret_cast<const uint16_t *>(job.address);
    auto *result = reinterpret_cast<nt_check_result *>(job.result);
    result->sample.bits[lane] = nt_sample_element(elements, job.run, lane);
    __threadfence_system();
}

// Every thread of the job's blocks calls this once. None waits for another block.
DEVICE void finish_job(const nt_device_job &job, nt_layout layout, nt_job_totals &totals,
                       WarpFindings findings)
{
    __shared__ uint64_t by_warp[NT_BLOCK_THREADS / NT_WARP][NT_WARP];
    unsigned warp = threadIdx.x / NT_WARP, field = threadIdx.x % NT_WARP;

    by_warp[warp][field] = findings.mine;
    __syncthreads();
    if (warp > 0)
        return;

#pragma unroll 1
    for (unsigned other = 1; other < blockDim.x / NT_WARP; other++)
        findings.merge({by_warp[other][field]});
    if (job.blocks > 1 && !join_other_blocks(totals, job.blocks, findings.mine))
        return;

    by_warp[0][field] = findings.mine;
    if (job.kind == NT_JOB_SAMPLE)
        publish_sample(job, field);
    __syncwarp();
    if (field == 0)
        publish(job, layout, by_warp[0]);
}
