/* Tells a mask of a format's least value from a value that has grown. */
#ifndef NT_MASKS_H
#define NT_MASKS_H

#include "kernels/format.h"
#include "kernels/stats.h"

/* A mask keeps its value through a cast, so any of the usual formats may have given it. Scores
 * that are added to it move it a little, either way. */
static inline bool nt_is_like_mask(double value)
{
    static const nt_format formats[] = {NT_FP16, NT_FP32, NT_FP64}; /* bf16 ends where fp32 does */
    for (unsigned i = 0; value < 0 && i < sizeof formats / sizeof *formats; i++) {
        double limit = nt_format_max(formats[i]);
        if (-value >= 0.9 * limit && -value / 1.1 <= limit)
            return true;
    }
    return false;
}

static inline bool nt_stats_may_hold_mask(const nt_stats *stats)
{
    return -stats->min > 4 * stats->max && nt_is_like_mask(stats->min);
}

#endif
