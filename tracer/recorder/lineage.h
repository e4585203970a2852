/* Writes the ops that a non-finite value has passed through. */
#ifndef NT_LINEAGE_H
#define NT_LINEAGE_H

#include "tracer/recorder/history.h"

#define NT_RECENT_HOPS 2048

/* The latest ops that read or wrote a non-finite value, whatever their step. */
typedef struct {
    nt_op *ops[NT_RECENT_HOPS]; /* a ring, in the order of their ids */
    uint64_t count;
} nt_hops;

void nt_hops_add(nt_hops *hops, nt_op *op);

/* Writes the op after its births, their histories, and the hops that are still at hand. */
void nt_lineage_write(const nt_hops *hops, nt_history *history, nt_file *file, nt_op *op);

#endif
