// Snapshots and comparisons: finds the parts of a run that a kernel changed, and what they gained.
//
// A part is the vectors that one thread reads of a tile, or the elements at one end of the run.
#pragma once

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
    FloatTally<Format> tally;
    uint64_t begin = 0, end = 0; // offsets that enclose it; equal if it is empty

    DEVICE void add_element(uint64_t bits, uint64_t offset)
    {
        tally.add_element(bits, offset);
        mix(Word(bits));
        classify_nans(Word(bits));
    }

    DEVICE void add_vector(const Vector<Format> &vector, uint64_t offset)
    {
        uint32_t nans_before = tally.count_of(NT_NAN);
        tally.add_vector(vector, offset);
#pragma unroll
        for (Word word : vector.words)
            mix(word);
        if (tally.count_of(NT_NAN) != nans_before) {
#pragma unroll
            for (Word word : vector.words)
                classify_nans(word);
        }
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

// The head is edge 0, and the tail edge 1.
template <nt_format Format>
DEVICE void read_edge(const nt_device_job &job, nt_run_cut cut, unsigned edge, Part<Format> &part)
{
    using L = Lanes<Format>;
    part.begin = edge ? cut.head + cut.vectors * L::VECTOR_ELEMENTS : 0;
    part.end = edge ? job.run : cut.head;
    add_elements<Format>(part, job.address + part.begin * L::BYTES, unsigned(part.end - part.begin),
                         part.begin);
}

template <nt_format Format>
DEVICE void read_vectors(const nt_device_job &job, nt_run_cut cut, uint64_t first,
                         Part<Format> &part)
{
    using L = Lanes<Format>;
    constexpr unsigned STEP = Batch<Format>::STEP_ELEMENTS;
    unsigned left =
        min(uint64_t{job.parts.vectors_each}, nt_divide_up(cut.vectors - first, NT_WARP));
    part.begin = cut.head + first * L::VECTOR_ELEMENTS;
    part.end = part.begin + uint64_t{left - 1} * STEP + L::VECTOR_ELEMENTS;
#pragma unroll 1
    for (uint64_t offset = part.begin; left > 0; offset += NT_LOADS_IN_FLIGHT * STEP) {
        unsigned count = min(left, unsigned{NT_LOADS_IN_FLIGHT});
        Batch<Format>::load(job.address + offset * L::BYTES, count)
            .add_each_to(part, offset, count);
        left -= count;
    }
}

// Notes what the part gained or kept, and says whether it changed.
DEVICE bool compare_part(nt_part_summary before, nt_part_summary now, Findings &findings)
{
    nt_kinds held = 0, gained = now.nan_classes & ~before.nan_classes ? 1U << NT_NAN : 0;
#pragma unroll
    for (unsigned kind = 0; kind < NT_KIND_COUNT; kind++) {
        held |= (now.non_finite[kind] > 0) << kind;
        gained |= (now.non_finite[kind] > before.non_finite[kind]) << kind;
    }
    bool changed = gained || now.hash != before.hash; // a gain shows even if the hashes collide
    findings.change_kinds |= changed ? gained : held << KEPT_SHIFT;
    return changed;
}

template <nt_format Format>
DEVICE void snapshot_or_compare(const nt_device_job &job, nt_scratch *scratch, Crew crew,
                                Findings &findings)
{
    constexpr nt_layout layout = layout_of(Format);
    nt_run_cut cut = nt_cut_run(&job, layout);
    uint64_t tile_vectors = uint64_t{job.parts.vectors_each} * NT_WARP;
    FloatTally<Format> tally;

    // Part i is lane i % 32 of tile i / 32. The edges follow the last part that has a vector.
    uint64_t whole_tiles = cut.vectors;
    uint64_t last_tile_vectors = take_digit(whole_tiles, tile_vectors);
    unsigned first_edge = whole_tiles * NT_WARP + min(last_tile_vectors, uint64_t{NT_WARP});

#pragma unroll 1
    for (unsigned index = crew.thread; index < first_edge + NT_EDGE_PARTS; index += crew.threads) {
        Part<Format> part;
        if (index < first_edge)
            read_vectors(job, cut, index / NT_WARP * tile_vectors + index % NT_WARP, part);
        else
            read_edge(job, cut, index - first_edge, part);
        if (part.begin == part.end)
            continue;

        nt_part_summary &stored = scratch->summaries[job.parts.first + index];
        if (job.kind == NT_JOB_SNAPSHOT) {
            stored = part.summary();
        } else if (compare_part(stored, part.summary(), findings)) {
            raise_to(findings.not_change_begin, ~part.begin);
            raise_to(findings.change_end, part.end);
        } else {
            continue;
        }
        tally.merge(part.tally);
    }
    tally.report(findings);
}
