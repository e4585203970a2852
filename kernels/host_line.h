/* Scans one line of elements of WIDTH bits, in loops that compilers vectorise.
 * host_scan.c includes this once for each width, and NAME() puts the width into each name. */

#define UNSIGNED JOIN(JOIN(uint, WIDTH), _t)
#define SIGNED   JOIN(JOIN(int, WIDTH), _t)
#define SIGN     ((UNSIGNED)1 << (WIDTH - 1))

/* As narrow as the elements, so that counting needs no widening, yet wide enough for a block. */
#if WIDTH == 8
#define COUNTER uint16_t
#else
#define COUNTER UNSIGNED
#endif

NT_INLINE UNSIGNED NAME(element)(line block, size_t index)
{
    UNSIGNED bits;
    memcpy(&bits, block.bytes + index * block.stride * sizeof bits, sizeof bits);
    return bits;
}

NT_INLINE SIGNED NAME(magnitude)(UNSIGNED bits)
{
    return (SIGNED)(bits & (SIGN - 1));
}

/* Counts what any floats can be. If all are finite and short of the limit, that and their range is
 * all there is to know, and it says so. */
NT_INLINE bool NAME(add_common)(tally *sums, line block)
{
    SIGNED normal = (SIGNED)nt_normal_magnitude(sums->layout), signed_max = (SIGNED)SIGN;
    UNSIGNED unsigned_min = (UNSIGNED)-1, unsigned_max = 0;
    COUNTER zeros = 0, tiny = 0;
    for (size_t index = 0; index < block.count; index++) {
        UNSIGNED bits = NAME(element)(block, index);
        zeros += NAME(magnitude)(bits) == 0;
        tiny += NAME(magnitude)(bits) < normal;
        signed_max = MAX(signed_max, (SIGNED)bits);
        unsigned_min = MIN(unsigned_min, bits);
        unsigned_max = MAX(unsigned_max, bits);
    }
    sums->stats->zeros += zeros;
    sums->stats->subnormals += tiny - zeros;

    /* Each end of the range is the greatest magnitude of its sign, or else the least of the other.
     */
    UNSIGNED least = unsigned_max & SIGN ? unsigned_max : unsigned_min;
    UNSIGNED greatest = signed_max >= 0 ? (UNSIGNED)signed_max : unsigned_min;
    SIGNED limit = (SIGNED)nt_limit_magnitude(sums->layout);
    if (NAME(magnitude)(least) >= limit || NAME(magnitude)(greatest) >= limit)
        return false;
    widen_range(sums, nt_ordinal(sums->layout, least), nt_ordinal(sums->layout, greatest));
    return true;
}

/* The block must hold a non-finite element. */
NT_INLINE void NAME(locate_bad)(tally *sums, line block)
{
    SIGNED limit = (SIGNED)nt_limit_magnitude(sums->layout);
    size_t first = 0, last = block.count - 1;
    while (NAME(magnitude)(NAME(element)(block, first)) <= limit)
        first++;
    while (NAME(magnitude)(NAME(element)(block, last)) <= limit)
        last--;
    sums->first_bad = MIN(sums->first_bad, block.offset + first * block.stride);
    sums->stats->last_bad = MAX(sums->stats->last_bad, block.offset + last * block.stride);
}

/* A second pass, over a block that is still in the cache. It has no branch, so masks are cheap. */
NT_INLINE void NAME(add_rare)(tally *sums, line block)
{
    SIGNED limit = (SIGNED)nt_limit_magnitude(sums->layout);
    SIGNED least_nan = (SIGNED)nt_nan_magnitude(sums->layout);
    SIGNED least = (SIGNED)(SIGN - 1), greatest = (SIGNED)SIGN;
    COUNTER at_limit = 0, non_finite = 0, nans = 0, negative_infinities = 0;
    for (size_t index = 0; index < block.count; index++) {
        UNSIGNED bits = NAME(element)(block, index);
        SIGNED magnitude = NAME(magnitude)(bits), negative = (SIGNED)((SIGNED)bits >> (WIDTH - 1));
        SIGNED bad = magnitude > limit ? -1 : 0, nan = magnitude >= least_nan ? -1 : 0;
        at_limit += magnitude == limit;
        non_finite -= bad;
        nans -= nan;
        negative_infinities -= bad & ~nan & negative;

        SIGNED finite_ordinal = (SIGNED)(((magnitude ^ negative) - negative) & ~bad);
        least = MIN(least, (SIGNED)(finite_ordinal | (bad & (SIGN - 1))));
        greatest = MAX(greatest, (SIGNED)(finite_ordinal | (bad & SIGN)));
    }
    sums->stats->at_limit += at_limit;
    sums->stats->non_finite[NT_NAN] += nans;
    sums->stats->non_finite[NT_NEG_INF] += negative_infinities;
    sums->stats->non_finite[NT_POS_INF] += non_finite - nans - negative_infinities;
    if (non_finite < block.count)
        widen_range(sums, least, greatest);
    if (non_finite > 0)
        NAME(locate_bad)(sums, block);
}

NT_INLINE void NAME(add_integers)(tally *sums, line block)
{
    UNSIGNED bias = sums->layout.encoding == NT_SIGNED ? SIGN : 0;
    UNSIGNED least = (UNSIGNED)-1, greatest = 0;
    COUNTER zeros = 0;
    for (size_t index = 0; index < block.count; index++) {
        UNSIGNED bits = NAME(element)(block, index), biased = bits ^ bias;
        zeros += bits == 0;
        least = MIN(least, biased);
        greatest = MAX(greatest, biased);
    }
    sums->stats->zeros += zeros;
    widen_range(sums, nt_ordinal(sums->layout, least ^ bias),
                nt_ordinal(sums->layout, greatest ^ bias));
}

NT_INLINE void NAME(add_line)(tally *sums, line whole)
{
    const size_t most = BLOCK_BYTES / sizeof(UNSIGNED);
    for (size_t done = 0; done < whole.count; done += most) {
        line block = {whole.bytes + done * whole.stride * sizeof(UNSIGNED),
                      MIN(whole.count - done, most), whole.stride,
                      whole.offset + done * whole.stride};
        if (!nt_is_float(sums->layout))
            NAME(add_integers)(sums, block);
        else if (!NAME(add_common)(sums, block))
            NAME(add_rare)(sums, block);
    }
}

#undef UNSIGNED
#undef SIGNED
#undef SIGN
#undef COUNTER
#undef WIDTH
