/* Puts checks into a graph that is being captured, and keeps them out of the program's sight. */
#ifndef NT_CAPTURED_CHECKS_H
#define NT_CAPTURED_CHECKS_H

#include "tracer/checker/capture.h"

/* Captures one launch, and gives each of the `count` jobs a scan that stands for its results. With
 * no jobs, the launch does nothing. The capture's context must be current. */
bool nt_capture_checks(nt_capture *capture, CUstream handle, nt_check_job *jobs,
                       nt_scan **const *scans, unsigned count, bool with_snapshots);

/* Corrects the driver's answer about a stream's last nodes, if that is a check. Any may be NULL. */
void nt_capture_hide_last_check(CUstream handle, const CUgraphNode **nodes,
                                const CUgraphEdgeData **edges, size_t *count);

#endif
