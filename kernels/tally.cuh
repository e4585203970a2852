// One thread's running statistics. An offset counts elements from the view's address.
#pragma once

#include "kernels/extremes.cuh"
#include "kernels/findings.cuh"

template <nt_format Format> class FloatTally
{
    using L = Lanes<Format>;
    using Word = typename L::Word;

    // How many magnitudes reached each threshold. Their differences are the counts of each class.
    uint32_t elements = 0, nonzero = 0, from_normal = 0, from_limit = 0, non_finite = 0, nans = 0;
    uint32_t negative_infinities = 0;

    Extreme<Format, End::LEAST> least;
    Extreme<Format, End::GREATEST> greatest;
    uint64_t not_first_bad = 0, last_bad = 0;

    // Whether every element is finite and short of the limit.
    template <unsigned Count> static DEVICE bool are_clean(const Vector<Format> *vectors)
    {
        Word flags = 0;
#pragma unroll
        for (unsigned index = 0; index < Count; index++) {
#pragma unroll
            for (Word word : vectors[index].words)
                flags |= L::reach(word, L::LIMIT);
        }
        return !(flags & L::SIGNS);
    }

    template <unsigned Count> DEVICE void add_clean(const Vector<Format> *vectors)
    {
        Word nonzero_by_lane = 0, normal_by_lane = 0;
#pragma unroll
        for (unsigned index = 0; index < Count; index++) {
#pragma unroll
            for (Word word : vectors[index].words) {
                nonzero_by_lane += L::as_ones(L::reach(word, 1));
                normal_by_lane += L::as_ones(L::reach(word, L::LEAST_NORMAL));
                least.add(word);
                greatest.add(word);
            }
        }
        elements += Count * L::VECTOR_ELEMENTS;
        nonzero += L::sum(nonzero_by_lane);
        from_normal += L::sum(normal_by_lane);
    }

    // Takes elements of any class, from the lanes in `mask`. The other lanes must be 0.
    template <unsigned Count> DEVICE void add_any(const Word *words, Word mask, uint64_t offset)
    {
        Word nonzero_by_lane = 0, normal_by_lane = 0, limit_by_lane = 0;
        Word nan_by_lane = 0, negative_by_lane = 0;
        uint32_t bad_elements = 0;
#pragma unroll
        for (unsigned index = 0; index < Count; index++) {
            Word word = words[index];
            Word bad = L::reach(word, L::LIMIT + 1), nan = L::reach(word, L::LEAST_NAN);
            nonzero_by_lane += L::as_ones(L::reach(word, 1));
            normal_by_lane += L::as_ones(L::reach(word, L::LEAST_NORMAL));
            limit_by_lane += L::as_ones(L::reach(word, L::LIMIT));
            nan_by_lane += L::as_ones(nan);
            negative_by_lane += L::as_ones(bad & ~nan & word);
            bad_elements |= L::as_bit_set(bad) << (index * L::COUNT);

            Word finite = word | L::as_mask(bad) | ~mask;
            least.add(finite);
            greatest.add(finite);
        }
        nonzero += L::sum(nonzero_by_lane);
        from_normal += L::sum(normal_by_lane);
        from_limit += L::sum(limit_by_lane);
        if (bad_elements) {
            non_finite += __popc(bad_elements);
            nans += L::sum(nan_by_lane);
            negative_infinities += L::sum(negative_by_lane);
            raise_to(not_first_bad, ~(offset + (__ffs(bad_elements) - 1)));
            raise_to(last_bad, offset + (31 - __clz(bad_elements)));
        }
    }

  public:
    DEVICE void add_element(uint64_t bits, uint64_t offset)
    {
        Word word = Word(bits);
        elements++;
        add_any<1>(&word, L::FIRST_LANE, offset);
    }

    DEVICE void add_vector(const Vector<Format> &vector, uint64_t offset)
    {
        if (are_clean<1>(&vector)) {
            add_clean<1>(&vector);
        } else {
            elements += L::VECTOR_ELEMENTS;
            add_any<L::VECTOR_WORDS>(vector.words, ~Word{0}, offset);
        }
    }

    DEVICE void add_batch(Batch<Format> batch, uint64_t offset)
    {
        if (__builtin_expect(are_clean<NT_LOADS_IN_FLIGHT>(batch.vectors), true))
            add_clean<NT_LOADS_IN_FLIGHT>(batch.vectors);
        else
            batch.add_each_to(*this, offset);
    }

    DEVICE void merge(const FloatTally &other)
    {
        elements += other.elements;
        nonzero += other.nonzero;
        from_normal += other.from_normal;
        from_limit += other.from_limit;
        non_finite += other.non_finite;
        nans += other.nans;
        negative_infinities += other.negative_infinities;
        least.merge(other.least);
        greatest.merge(other.greatest);
        raise_to(not_first_bad, other.not_first_bad);
        raise_to(last_bad, other.last_bad);
    }

    DEVICE uint32_t count_of(unsigned kind) const
    {
        if (kind == NT_NAN)
            return nans;
        return kind == NT_NEG_INF ? negative_infinities : non_finite - nans - negative_infinities;
    }

    DEVICE void report(Findings &findings) const
    {
        findings.counts[ELEMENTS] = elements;
        findings.counts[ZEROS] = elements - nonzero;
        findings.counts[SUBNORMALS] = nonzero - from_normal;
        findings.counts[AT_LIMIT] = from_limit - non_finite;
#pragma unroll
        for (unsigned kind = 0; kind < NT_KIND_COUNT; kind++)
            findings.counts[NON_FINITE + kind] = count_of(kind);
        if (elements > non_finite)
            findings.set_range(least.ordinal(), greatest.ordinal());
        findings.not_first_bad = not_first_bad;
        findings.last_bad = last_bad;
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

    DEVICE void report(Findings &findings) const
    {
        findings.counts[ELEMENTS] = elements;
        findings.counts[ZEROS] = zeros;
        findings.set_range(least, greatest);
    }
};
