/* The way of a scan's result from the device to the recorder. Nothing here waits for the device. */
#ifndef NT_RESULTS_H
#define NT_RESULTS_H

#include "tracer/checker/device.h"
#include "tracer/core/op.h"

/* Scratch for one op's checks on a stream; NULL if there is none. These three need the lock. */
nt_scratch *nt_scratch_lease(nt_device *device, uint32_t stream);
void nt_scratch_return(nt_scratch *scratch);

/* A scan that awaits the result of `job`, which is told where to put it. NULL if too many are
 * pending already. */
nt_scan *nt_results_expect(nt_scratch *scratch, nt_check_job *job);

/* Gives it memory, if it has none yet. Its context must be current. A failure stops the tracer. */
bool nt_scratch_prepare(nt_scratch *scratch, CUstream handle);

/* For a scan whose kernel was never launched. */
void nt_results_cancel(nt_scan *scan);

/* Collects what has come. True once the op awaits nothing more; with `give_up`, that is now.
 * Makes no CUDA call. */
bool nt_results_collect(nt_op *op, bool give_up);

/* Lets the places of collected results be used again. The recorder must, before it waits. */
void nt_results_return_slots(void);

/* For a forked child. */
void nt_results_abandon(void);

#endif
