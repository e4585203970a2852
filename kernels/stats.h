/* What a scan finds. The device and the host give the same bits. */
#ifndef NT_STATS_H
#define NT_STATS_H

#include <stdint.h>

typedef enum {
    NT_NAN,
    NT_POS_INF,
    NT_NEG_INF,
    NT_KIND_COUNT
} nt_kind;

/* A set of kinds of non-finite value, with bit `1 << kind` for each. */
typedef uint8_t nt_kinds;

typedef struct {
    uint64_t elements;
    uint64_t non_finite[NT_KIND_COUNT];
    uint64_t zeros, subnormals;
    uint64_t at_limit; /* finite, with the format's greatest magnitude */
    double min, max;   /* of the finite values; both 0 if there are none; never -0 */

    /* The lowest and highest non-finite element, in elements from the view's address; else 0. */
    uint64_t first_bad, last_bad;
} nt_stats;

/* How a stretch of memory differs from its snapshot. Its nt_stats cover the changed parts only. */
typedef struct {
    uint64_t begin, end; /* elements that enclose every changed part; both 0 if none changed */
    nt_kinds gained;     /* surely written: a changed part holds more, or a NaN of new bits */
    nt_kinds kept;       /* held by parts that did not change */
} nt_change;

static inline nt_kinds nt_stats_kinds(const nt_stats *stats)
{
    nt_kinds kinds = 0;
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (stats->non_finite[kind])
            kinds |= 1U << kind;
    }
    return kinds;
}

static inline double nt_stats_magnitude(const nt_stats *stats)
{
    return -stats->min > stats->max ? -stats->min : stats->max;
}

#endif
