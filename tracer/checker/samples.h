/* Which tensors are sampled around an update, to see how many of their elements it changes. The
 * sample rides on a scan that is made anyway, and never leaves memory. */
#ifndef NT_SAMPLES_H
#define NT_SAMPLES_H

#include "tracer/core/op.h"

/* From now on, the storages that exist already count as lasting. */
void nt_samples_begin_step(void);
bool nt_storage_outlives_step(uint64_t id);

/* Call once the operand has its role. */
bool nt_sample_is_wanted(const nt_operand *operand, const nt_view *view);

void nt_sample_on_host(const nt_view *view, nt_scan *scan);

#endif
