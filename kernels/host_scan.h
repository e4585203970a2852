/* The scan of memory that the CPU can read. */
#ifndef NT_HOST_SCAN_H
#define NT_HOST_SCAN_H

#include "kernels/stats.h"
#include "kernels/view.h"

/* Reads no byte outside the view's elements, and leaves the floating-point flags alone. */
void nt_host_scan(const nt_view *view, nt_stats *stats);

typedef enum {
    NT_VECTORS_PORTABLE,
    NT_VECTORS_AVX2,
    NT_VECTORS_AVX512,
} nt_vectors;

/* The vectors that it uses on this processor, which can run those before them too. */
nt_vectors nt_host_vectors(void);
void nt_host_scan_with(nt_vectors vectors, const nt_view *view, nt_stats *stats);

#endif
