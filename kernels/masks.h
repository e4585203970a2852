/* Tells a mask of a format's least value from a value that has grown. */
#ifndef NT_MASKS_H
#define NT_MASKS_H

#include "kernels/format.h"
#include "kernels/stats.h"

/* A mask keeps its value through a cast, so any of the usual formats may have given it. */
static inline bool nt_stats_hold_mask(const nt_stats *stats)
{
    static const nt_format formats[] = {NT_FP16, NT_FP32, NT_FP64}; /* bf16 ends where fp32 does */
    double depth = -stats->min;
    for (unsigned i = 0; depth > 4 * stats->max && i < sizeof formats / sizeof *formats; i++) {
        double limit = nt_format_max(formats[i]);
        if (depth >= 0.9 * limit && depth <= limit)
            return true;
    }
    return false;
}

/* Beside a mask, only the positive values are known. */
static inline double nt_stats_unmasked_magnitude(const nt_stats *stats)
{
    if (!nt_stats_hold_mask(stats))
        return nt_stats_magnitude(stats);
    return stats->max > 0 ? stats->max : 0;
}

#endif
