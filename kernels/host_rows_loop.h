/* An nt_rows_reader. host_rows.c includes this once for each VECTOR_BITS and WIDTH. */

#define NAME(stem) JOIN(stem##_, VECTOR_BITS, _, WIDTH)
#define LANES(op)  JOIN(_mm, VECTOR_BITS, _##op, WIDTH)
#define VECTOR     JOIN(__m, VECTOR_BITS, i, )
#define UNSIGNED   JOIN(uint, WIDTH, _t, )
#define SIGNED     JOIN(int, WIDTH, _t, )
#define SIGN       ((UNSIGNED)1 << (WIDTH - 1))
#define INLINE     __attribute__((target(TARGET), always_inline)) static inline

/* What has been found, for each lane. */
typedef struct {
    VECTOR signed_max, unsigned_max, least_magnitude, nonzero, normal;
} NAME(lanes);

INLINE NAME(lanes) NAME(look_at)(const uint8_t *bytes, VECTOR exponent)
{
    VECTOR bits;
    memcpy(&bits, bytes, sizeof bits);
    VECTOR magnitude = bits & LANES(set1_epi)((SIGNED)(SIGN - 1)), one = LANES(set1_epi)(1);
    return (NAME(lanes)){bits, bits, magnitude, LANES(min_epu)(magnitude, one),
                         LANES(min_epu)(bits & exponent, one)};
}

INLINE NAME(lanes) NAME(merge)(NAME(lanes) a, NAME(lanes) b, bool counts)
{
    a.signed_max = LANES(max_epi)(a.signed_max, b.signed_max);
    a.unsigned_max = LANES(max_epu)(a.unsigned_max, b.unsigned_max);
    a.least_magnitude = LANES(min_epu)(a.least_magnitude, b.least_magnitude);
    if (counts) {
        a.nonzero = LANES(add_epi)(a.nonzero, b.nonzero);
        a.normal = LANES(add_epi)(a.normal, b.normal);
    }
    return a;
}

INLINE NAME(lanes) NAME(look_at_row)(const uint8_t *row, VECTOR exponent, bool counts)
{
    NAME(lanes) found = NAME(look_at)(row, exponent);
#pragma GCC unroll 4
    for (size_t offset = sizeof(VECTOR); offset < NT_ROW_BYTES; offset += sizeof(VECTOR))
        found = NAME(merge)(found, NAME(look_at)(row + offset, exponent), counts);
    return found;
}

INLINE void NAME(sum_up)(NAME(lanes) found, bool counts, nt_rows_summary *summary)
{
    enum {
        COUNT = VECTOR_BITS / WIDTH
    };
    union {
        NAME(lanes) vectors;
        struct {
            SIGNED signed_max[COUNT];
            UNSIGNED unsigned_max[COUNT], least_magnitude[COUNT], nonzero[COUNT], normal[COUNT];
        };
    } each = {found};

    SIGNED signed_max = (SIGNED)SIGN;
    UNSIGNED unsigned_max = 0, least_magnitude = SIGN, nonzero = 0, normal = 0;
#pragma GCC unroll 1 /* so that it is vectorised instead */
    for (size_t lane = 0; lane < COUNT; lane++) {
        signed_max = MAX(signed_max, each.signed_max[lane]);
        unsigned_max = MAX(unsigned_max, each.unsigned_max[lane]);
        least_magnitude = MIN(least_magnitude, each.least_magnitude[lane]);
        nonzero += counts ? each.nonzero[lane] : 0;
        normal += counts ? each.normal[lane] : 0;
    }
    *summary = (nt_rows_summary){signed_max, unsigned_max, least_magnitude, nonzero, normal};
}

/* Prefetching is left to the processor: doing it here costs Zen 4 a fifth of its speed. */
INLINE void NAME(read)(nt_rows rows, bool counts, nt_rows_summary *summary)
{
    VECTOR exponent = LANES(set1_epi)((SIGNED)rows.exponent);
    const uint8_t *end = rows.bytes + rows.count * sizeof(UNSIGNED);
    NAME(lanes) found = NAME(look_at_row)(rows.bytes, exponent, counts);
    for (const uint8_t *row = rows.bytes + NT_ROW_BYTES; row < end; row += NT_ROW_BYTES)
        found = NAME(merge)(found, NAME(look_at_row)(row, exponent, counts), counts);
    NAME(sum_up)(found, counts, summary);
}

__attribute__((target(TARGET))) static void NAME(read_rows)(const nt_rows *rows,
                                                            nt_rows_summary *summary)
{
    if (rows->counts)
        NAME(read)(*rows, true, summary);
    else
        NAME(read)(*rows, false, summary);
}

#undef NAME
#undef LANES
#undef VECTOR
#undef UNSIGNED
#undef SIGNED
#undef SIGN
#undef INLINE
#undef WIDTH
