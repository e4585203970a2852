/* Places an op's operands in their buffers, and decides which of them a check may read.
 * This is what keeps every check inside live memory. */
#ifndef NT_PLACEMENT_H
#define NT_PLACEMENT_H

#include "tracer/checker/stream.h"

/* Pins the buffers that are to be scanned, and gives inputs the scans already known of them.
 * Does so from operand `first` on, and returns how many will be compared. Needs the lock. */
unsigned nt_placement_begin(nt_op *op, size_t first, const nt_stream *stream, uint64_t world);

/* Notes what the op did to its buffers, and unpins them. Needs the lock. */
void nt_placement_end(nt_op *op, uint64_t world);

/* The memory that a check of the operand needs to be live. */
nt_span nt_placement_span(const nt_operand *operand);

bool nt_placement_can_scan(const nt_operand *operand);

/* Whether only a comparison, before and after, can tell what the op wrote to it. */
static inline bool nt_placement_is_compared(const nt_operand *operand)
{
    return operand->inferred && (operand->access & NT_WRITE) && !operand->spared;
}

#endif
