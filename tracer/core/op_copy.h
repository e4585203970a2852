/* Copies an op that the recorder has not seen. */
#ifndef NT_OP_COPY_H
#define NT_OP_COPY_H

#include "tracer/core/op.h"

/* The copy shares the op's scans. NULL if memory ran out. */
nt_op *nt_op_copy(const nt_op *op);

#endif
