/* The scan of memory that the CPU can read. */
#include "kernels/host_scan.h"

#include "kernels/bits.h"

static const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;

static uint64_t run_offset(const nt_view *view, uint64_t index)
{
    uint64_t offset = 0;
    for (unsigned dim = view->rank; dim-- > 0; index /= view->sizes[dim])
        offset += index % view->sizes[dim] * view->strides[dim];
    return offset;
}

void nt_host_scan(const nt_view *view, nt_stats *stats)
{
    nt_layout layout = layouts[view->format];
    int64_t least = INT64_MAX, greatest = INT64_MIN;
    *stats = (nt_stats){.elements = nt_view_elements(view)};
    for (uint64_t index = 0; index < stats->elements; index++) {
        uint64_t offset = run_offset(view, index / view->run) + index % view->run, bits = 0;
        memcpy(&bits, (const void *)(view->address + offset * layout.bytes), layout.bytes);
        uint64_t magnitude = bits & ~nt_sign_bit(layout);
        if (nt_is_float(layout) && magnitude > nt_limit_magnitude(layout)) {
            if (!nt_stats_kinds(stats) || offset < stats->first_bad)
                stats->first_bad = offset;
            if (offset > stats->last_bad)
                stats->last_bad = offset;
            nt_kind infinity = bits == magnitude ? NT_POS_INF : NT_NEG_INF;
            stats->non_finite[magnitude >= nt_nan_magnitude(layout) ? NT_NAN : infinity]++;
            continue;
        }
        int64_t ordinal = nt_ordinal(layout, bits);
        least = ordinal < least ? ordinal : least;
        greatest = ordinal > greatest ? ordinal : greatest;
        stats->zeros += ordinal == 0;
        if (nt_is_float(layout)) {
            stats->subnormals += magnitude && magnitude < nt_normal_magnitude(layout);
            stats->at_limit += magnitude == nt_limit_magnitude(layout);
        }
    }
    if (least <= greatest) {
        stats->min = nt_ordinal_value(layout, least);
        stats->max = nt_ordinal_value(layout, greatest);
    }
}
