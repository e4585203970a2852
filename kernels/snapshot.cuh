// Snapshots and comparisons: finds the parts of a run that a kernel changed, and what they gained.
#pragma once

#include "kernels/reduce.cuh"
#include "kernels/scan.cuh"

template <nt_format Format> class Part
{
    using L = Lanes<Format>;
    using Word = typename L::Word;

    uint32_t hash = 0, nan_classes = 0;

    // Each step is one to one, so a change to a single word always shows.
    DEVICE void mix(uint32_t word)
    {
        uint32_t product = (hash ^ word) * 0xCC9E2D51U;
        hash = __funnelshift_l(product, product, 15) * 0x1B873593U;
    }

    DEVICE void mix(uint64_t word)
    {
        mix(uint32_t(word));
        mix(uint32_t(word >> 32));
    }

    // Four classes of each sign: all ones, as GPUs compute; the quiet bit alone, as CPUs do; and
    // the rest by parity.
    static DEVICE unsigned class_of_nan(Word bits)
    {
        constexpr Word MANTISSA = L::LEAST_NORMAL - 1, QUIET = L::LEAST_NORMAL / 2;
        Word payload = bits & MANTISSA;
        unsigned payload_class = payload == MANTISSA ? 0
                                 : payload == QUIET  ? 1
                                                     : 2 + __popcll(payload) % 2;
        return payload_class + (bits & L::SIGN ? 4 : 0);
    }

    DEVICE void classify_nans(Word word)
    {
#pragma unroll 1
        for (uint32_t lanes = L::as_bit_set(L::reach(word, L::LEAST_NAN)); lanes;
             lanes &= lanes - 1)
            nan_classes |= 1U << class_of_nan(word >> ((__ffs(lanes) - 1) * L::BITS));
    }

  public:
    FloatTally<Format, uint32_t> tally;
    uint64_t begin = 0;
    uint32_t span = 0; // from its first element to just past its last

    DEVICE void add_element(uint64_t bits, uint32_t offset)
    {
        tally.add_element(bits, offset);
        mix(Word(bits));
        classify_nans(Word(bits));
    }

    DEVICE void add_vector(Word *words, uint32_t offset)
    {
        Word nans = 0;
#pragma unroll
        for (unsigned index = 0; index < L::VECTOR_WORDS; index++) {
            mix(words[index]);
            nans |= L::reach(words[index], L::LEAST_NAN);
        }
        if (nans & L::SIGNS) {
#pragma unroll
            for (unsigned index = 0; index < L::VECTOR_WORDS; index++)
                classify_nans(words[index]);
        }
        tally.add_vector(words, offset);
    }

    DEVICE nt_part_summary summary() const
    {
        nt_part_summary summary = {hash, {}, uint8_t(nan_classes)};
#pragma unroll
        for (unsigned kind = 0; kind < NT_KIND_COUNT; kind++)
            summary.non_finite[kind] = uint8_t(min(tally.count_of(kind), unsigned{UINT8_MAX}));
        return summary;
    }
};

template <nt_format Format>
DEVICE void read_edge(const nt_device_job &job, bool is_head, Part<Format> &part)
{
    using L = Lanes<Format>;
    part.begin = is_head ? 0 : job.parts.head + job.parts.vectors * L::VECTOR_ELEMENTS;
    part.span = is_head ? job.parts.head : uint32_t(job.run - part.begin);
    add_elements<Format>(part, job.address + part.begin * L::BYTES, part.span, 0U);
}

template <nt_format Format>
DEVICE void read_vectors(const nt_device_job &job, unsigned index, Part<Format> &part)
{
    using L = Lanes<Format>;
    constexpr unsigned STEP = Batch<Format>::STEP_ELEMENTS;
    unsigned lane = index % NT_WARP;
    uint64_t first = uint64_t{index - lane} * job.parts.vectors_each + lane;
    unsigned left =
        min(uint64_t{job.parts.vectors_each}, nt_divide_up(job.parts.vectors - first, NT_WARP));
    part.begin = job.parts.head + first * L::VECTOR_ELEMENTS;

    uint64_t address = job.address + part.begin * L::BYTES;
    uint32_t offset = 0;
#pragma unroll 1
    while (left > 0) {
        unsigned count = min(left, unsigned{NT_LOADS_IN_FLIGHT});
        auto batch = Batch<Format>::load(address + uint64_t{offset} * L::BYTES, count);
        batch.for_each(count, offset,
                       [&](auto *words, uint32_t at) { part.add_vector(words, at); });
        offset += count * STEP;
        left -= count;
    }
    part.span = offset - STEP + L::VECTOR_ELEMENTS;
}

template <nt_format Format>
DEVICE Findings compare_part(nt_part_summary before, const Part<Format> &part)
{
    nt_part_summary now = part.summary();
    unsigned held = 0, gained = now.nan_classes & ~before.nan_classes ? 1U << NT_NAN : 0;
#pragma unroll
    for (unsigned kind = 0; kind < NT_KIND_COUNT; kind++) {
        held |= (now.non_finite[kind] > 0) << kind;
        gained |= (now.non_finite[kind] > before.non_finite[kind]) << kind;
    }

    Findings findings;
    if (gained || now.hash != before.hash) { // a gain shows even if the hashes collide
        findings = part.tally.findings(part.begin);
        findings.not_change_begin = ~part.begin;
        findings.change_end = part.begin + part.span;
        findings.change_kinds = gained;
    } else {
        findings.change_kinds = held << KEPT_SHIFT;
    }
    return findings;
}

template <nt_format Format>
DEVICE Findings check_part(const nt_device_job &job, nt_scratch *scratch, unsigned index)
{
    Part<Format> part;
    if (index < job.parts.head_part)
        read_vectors(job, index, part);
    else if (index < job.parts.head_part + NT_EDGE_PARTS)
        read_edge(job, index == job.parts.head_part, part);
    if (part.span == 0)
        return {};

    nt_part_summary &stored = scratch->summaries[job.parts.first_summary + index];
    if (job.kind == NT_JOB_COMPARE)
        return compare_part(stored, part);
    stored = part.summary();
    return part.tally.findings(part.begin);
}

// The warp pools its findings after each tile, since two tallies would not fit the registers.
template <nt_format Format>
DEVICE WarpFindings snapshot_or_compare(const nt_device_job &job, nt_scratch *scratch, Crew crew)
{
    WarpFindings pooled;
    unsigned lane = threadIdx.x % NT_WARP, parts = job.parts.head_part + NT_EDGE_PARTS;
#pragma unroll 1
    for (unsigned first = crew.thread - lane; first < parts; first += crew.threads)
        pooled.merge(reduce_warp(check_part<Format>(job, scratch, first + lane)));
    return pooled;
}
