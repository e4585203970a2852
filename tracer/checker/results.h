/* The way of a scan's result from the device to the recorder. Nothing here waits for the device. */
#ifndef NT_RESULTS_H
#define NT_RESULTS_H

#include "tracer/checker/device.h"
#include "tracer/core/op.h"

/* Scratch for one op's checks on a stream, whose context must be current. NULL if there is none. */
nt_scratch *nt_scratch_lease(nt_device *device, CUstream handle, uint32_t stream);

/* These two need the lock. */
void nt_scratch_return(nt_scratch *scratch);

/* A scan that awaits the result of `job`, which is told where to put it. NULL if too many are
 * pending already. */
nt_scan *nt_results_expect(nt_scratch *scratch, nt_check_job *job);

/* For a scan whose kernel was never launched. */
void nt_results_cancel(nt_scan *scan);

/* Collects what has come. True once the op awaits nothing more; with `give_up`, that is now.
 * Makes no CUDA call. */
bool nt_results_collect(nt_op *op, bool give_up);

#endif
