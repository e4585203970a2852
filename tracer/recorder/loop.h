/* Finds the training loop in a run of ops, for a program that does not mark its steps. */
#ifndef NT_LOOP_H
#define NT_LOOP_H

#include "tracer/core/op.h"

typedef NT_ARRAY(nt_op *) nt_ops;

/* What begins each turn of the loop: an op at this site. A site in a loop over layers runs many
 * times a turn, so it may have to be given one tensor too, such as the first layer's weights. */
typedef struct {
    const nt_site *site;
    size_t operand;
    uint64_t address; /* or 0 for any */
} nt_loop_head;

bool nt_loop_begins_at(const nt_loop_head *head, const nt_op *op);

/* Finds a loop if the last op is a read-back that was made before, with work in between. */
bool nt_loop_find_by_read_back(const nt_ops *ops, nt_loop_head *head);

/* Finds a loop if the later ops mostly repeat earlier ones, on the same tensors. An inner loop can
 * look like that too, so this is for when the answer cannot wait. */
bool nt_loop_find_by_repeats(const nt_ops *ops, nt_loop_head *head);

#endif
