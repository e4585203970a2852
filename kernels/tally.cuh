// One thread's running statistics.
#pragma once

#include "kernels/extremes.cuh"
#include "kernels/findings.cuh"

// An Offset counts elements from the start of what is tallied.
template <nt_format Format, class Offset> class FloatTally
{
    using L = Lanes<Format>;
    using Word = typename L::Word;

    // How many magnitudes reached each threshold. Their differences are the counts of each class.
    uint32_t elements = 0, nonzero = 0, from_normal = 0, from_limit = 0, non_finite = 0, nans = 0;
    uint32_t negative_infinities = 0;

    Extreme<Format, End::LEAST> least;
    Extreme<Format, End::GREATEST> greatest;
    Offset first_bad = ~Offset{0}, last_bad = 0;

    // Counts what any elements can be, and says whether all are finite and short of the limit.
    template <unsigned Count> DEVICE bool count_common(const Word *words)
    {
        Word nonzero_by_lane = 0, normal_by_lane = 0, rare = 0;
#pragma unroll
        for (unsigned index = 0; index < Count; index++) {
            nonzero_by_lane += L::as_ones(L::reach(words[index], 1));
            normal_by_lane += L::as_ones(L::reach(words[index], L::LEAST_NORMAL));
            rare |= L::reach(words[index], L::LIMIT);
        }
        nonzero += L::sum(nonzero_by_lane);
        from_normal += L::sum(normal_by_lane);
        return !(rare & L::SIGNS);
    }

    template <unsigned Count> DEVICE void widen_range(const Word *words)
    {
#pragma unroll
        for (unsigned index = 0; index < Count; index++) {
            least.add(words[index]);
            greatest.add(words[index]);
        }
    }

    // Counts the rare classes, and turns what is not finite into the all ones that a range ignores.
    template <unsigned Count> DEVICE void take_out_rare(Word *words, Offset offset)
    {
        Word limit_by_lane = 0, nan_by_lane = 0, negative_by_lane = 0;
        uint32_t bad_elements = 0;
#pragma unroll
        for (unsigned index = 0; index < Count; index++) {
            Word word = words[index];
            Word bad = L::reach(word, L::LIMIT + 1), nan = L::reach(word, L::LEAST_NAN);
            limit_by_lane += L::as_ones(L::reach(word, L::LIMIT));
            nan_by_lane += L::as_ones(nan);
            negative_by_lane += L::as_ones(bad & ~nan & word);
            bad_elements |= L::as_bit_set(bad) << (index * L::COUNT);
            words[index] |= L::as_mask(bad);
        }
        from_limit += L::sum(limit_by_lane);
        if (bad_elements) {
            non_finite += __popc(bad_elements);
            nans += L::sum(nan_by_lane);
            negative_infinities += L::sum(negative_by_lane);
            first_bad = min(first_bad, offset + unsigned(__ffs(bad_elements) - 1));
            last_bad = max(last_bad, offset + unsigned(31 - __clz(bad_elements)));
        }
    }

  public:
    DEVICE void add_element(uint64_t bits, Offset offset)
    {
        Word word = Word(bits); // the other lanes are zeros, which reach no threshold
        elements++;
        if (!count_common<1>(&word))
            take_out_rare<1>(&word, offset);
        word |= ~L::FIRST_LANE;
        widen_range<1>(&word);
    }

    // Overwrites the words that hold a non-finite element.
    DEVICE void add_vector(Word *words, Offset offset)
    {
        elements += L::VECTOR_ELEMENTS;
        if (!count_common<L::VECTOR_WORDS>(words))
            take_out_rare<L::VECTOR_WORDS>(words, offset);
        widen_range<L::VECTOR_WORDS>(words);
    }

    DEVICE void add_batch(Batch<Format> batch, Offset offset)
    {
        constexpr unsigned WORDS = Batch<Format>::WORDS;
        elements += NT_LOADS_IN_FLIGHT * L::VECTOR_ELEMENTS;
        if (__builtin_expect(count_common<WORDS>(batch.words), true)) {
            widen_range<WORDS>(batch.words);
            return;
        }
        batch.for_each(NT_LOADS_IN_FLIGHT, offset, [&](Word *words, Offset at) {
            take_out_rare<L::VECTOR_WORDS>(words, at);
            widen_range<L::VECTOR_WORDS>(words);
        });
    }

    DEVICE uint32_t count_of(unsigned kind) const
    {
        if (kind == NT_NAN)
            return nans;
        return kind == NT_NEG_INF ? negative_infinities : non_finite - nans - negative_infinities;
    }

    DEVICE Findings findings(uint64_t start = 0) const
    {
        Findings findings;
        findings.counts[ELEMENTS] = elements;
        findings.counts[ZEROS] = elements - nonzero;
        findings.counts[SUBNORMALS] = nonzero - from_normal;
        findings.counts[AT_LIMIT] = from_limit - non_finite;
#pragma unroll
        for (unsigned kind = 0; kind < NT_KIND_COUNT; kind++)
            findings.counts[NON_FINITE + kind] = count_of(kind);
        if (elements > non_finite)
            findings.set_range(least.ordinal(), greatest.ordinal());
        if (non_finite) {
            findings.not_first_bad = ~(start + first_bad);
            findings.last_bad = start + last_bad;
        }
        return findings;
    }
};

class IntegerTally
{
    uint32_t elements = 0, zeros = 0;
    int64_t least = INT64_MAX, greatest = INT64_MIN;

  public:
    DEVICE void add(int64_t value)
    {
        elements++;
        zeros += value == 0;
        least = value < least ? value : least;
        greatest = value > greatest ? value : greatest;
    }

    DEVICE Findings findings() const
    {
        Findings findings;
        findings.counts[ELEMENTS] = elements;
        findings.counts[ZEROS] = zeros;
        findings.set_range(least, greatest);
        return findings;
    }
};
