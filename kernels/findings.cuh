// What a thread found, in terms that suit every format and every step of the reduction.
#pragma once

#include "kernels/lanes.cuh"

// Fields are combined in one of three ways, for each of which 0 stands for nothing found. A least
// value is therefore kept as its complement.
enum Field : unsigned {
    // By adding.
    ELEMENTS,
    ZEROS,
    SUBNORMALS,
    AT_LIMIT,
    NON_FINITE, // one for each kind

    // By keeping the greatest.
    NOT_LEAST = NON_FINITE + NT_KIND_COUNT,
    GREATEST,
    NOT_FIRST_BAD,
    LAST_BAD,
    NOT_CHANGE_BEGIN,
    CHANGE_END,

    // By union: the kinds gained, and above them the kinds kept.
    CHANGE_KINDS,

    FIELD_COUNT,
    FIRST_MAXIMUM = NOT_LEAST,
};

constexpr unsigned KEPT_SHIFT = NT_KIND_COUNT;

// Flipping the top bit of an ordinal makes it sort as an unsigned number.
constexpr uint64_t ORDINAL_BIAS = uint64_t{1} << 63;

struct Findings {
    uint32_t counts[FIRST_MAXIMUM] = {};
    uint64_t not_least = 0, greatest = 0;
    uint64_t not_first_bad = 0, last_bad = 0;
    uint64_t not_change_begin = 0, change_end = 0;
    uint32_t change_kinds = 0;

    DEVICE void set_range(int64_t least_ordinal, int64_t greatest_ordinal)
    {
        not_least = ~(least_ordinal ^ ORDINAL_BIAS);
        greatest = greatest_ordinal ^ ORDINAL_BIAS;
    }
};
