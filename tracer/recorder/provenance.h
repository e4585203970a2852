/* Works out where each non-finite value that an op read came from, and which ones it wrote.
 * This is bookkeeping over addresses and counts; what any of it means is for replay to say. */
#ifndef NT_PROVENANCE_H
#define NT_PROVENANCE_H

#include "tracer/recorder/values.h"

typedef struct {
    nt_values values;
    bool incomplete; /* ops were dropped, so no memory can be called unwritten */

    /* For memory that is reached through pointers which only the GPU has seen. */
    nt_value last_of_kind[NT_KIND_COUNT];  /* the latest output anywhere to hold each kind */
    nt_value last_unplaced[NT_KIND_COUNT]; /* the same, among those whose place is not known */
    nt_op *last_wild;                      /* the latest unchecked op that may write anywhere */
} nt_provenance;

/* Settles `writer`, `carries` and `stale` of the op's inputs, and `wrote` and `born` of its
 * outputs. Changes nothing in the table yet, so that the inputs' writers can still be had. */
void nt_provenance_explain(const nt_provenance *provenance, nt_op *op);

/* The op that last wrote the operand's first element, or NULL. */
nt_op *nt_provenance_writer(const nt_provenance *provenance, const nt_operand *operand);

void nt_provenance_apply(nt_provenance *provenance, nt_op *op);

#endif
