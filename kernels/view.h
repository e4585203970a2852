/* A tensor's elements in the order that is quickest to scan. */
#ifndef NT_VIEW_H
#define NT_VIEW_H

#include "kernels/format.h"

#define NT_MAX_RANK 12

/* Runs of adjacent elements, laid out along `rank` outer dimensions of falling stride. */
typedef struct {
    uint64_t address; /* of the lowest element */
    nt_format format;
    uint64_t run; /* 0 in an empty view */
    unsigned rank;
    uint64_t sizes[NT_MAX_RANK + 1];   /* an indirect view adds a dimension */
    uint64_t strides[NT_MAX_RANK + 1]; /* in elements */

    /* `address` holds sizes[0] pointers, one for each index of the outermost dimension.
     * strides[0] then serves only to number the elements. Device scans only. */
    bool indirect;
} nt_view;

#ifdef __cplusplus
extern "C" {
#endif

/* Describes the tensor whose element [0, 0, ...] is at `address`, with rank <= NT_MAX_RANK.
 * Dimensions are sorted and merged, negative strides turned round, and those of stride 0 dropped,
 * so that a broadcast element is counted once. */
nt_view nt_view_of(uint64_t address, nt_format format, unsigned rank, const int64_t *sizes,
                   const int64_t *strides);

/* `count` tensors laid out as `each`, which must have no negative stride, whose addresses are in
 * the device array `pointers`. They are numbered as if each began where the last one ended. */
nt_view nt_view_indirect(uint64_t pointers, uint64_t count, const nt_view *each);

uint64_t nt_view_elements(const nt_view *view);

/* The distance in elements from the lowest element to just past the highest. */
uint64_t nt_view_span(const nt_view *view);

#ifdef __cplusplus
}
#endif
#endif
