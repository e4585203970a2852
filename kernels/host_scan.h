/* The scan of memory that the CPU can read. */
#ifndef NT_HOST_SCAN_H
#define NT_HOST_SCAN_H

#include "kernels/stats.h"
#include "kernels/view.h"

/* Reads no byte outside the view's elements, and leaves the floating-point flags alone. */
void nt_host_scan(const nt_view *view, nt_stats *stats);

/* The same, without the instructions that only some processors of this architecture have. */
void nt_host_scan_portable(const nt_view *view, nt_stats *stats);

#endif
