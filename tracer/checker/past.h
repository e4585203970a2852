/* What a storage's past says about an op that is given all of it, and may touch only a part.
 *
 * Memory that was allocated and never written is an output of a kernel that may write it.
 * A cache, which is large and is written a little at a time, is scanned only now and then. */
#ifndef NT_PAST_H
#define NT_PAST_H

#include "tracer/core/buffers.h"
#include "tracer/core/op.h"

/* These need the lock. The first may change the operand's access, or spare it its scan. */
void nt_past_apply(const nt_op *op, nt_operand *operand, nt_buffer *storage);
void nt_past_note_write(const nt_operand *operand, nt_buffer *storage);

#endif
