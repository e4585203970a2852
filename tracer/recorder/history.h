/* How large each site's outputs have been, step by step, thinned with age. */
#ifndef NT_HISTORY_H
#define NT_HISTORY_H

#include "tracer/core/op.h"
#include "tracer/recorder/file.h"

typedef struct {
    nt_map series; /* by site and argument */
} nt_history;

/* Call once the op's step is final. */
void nt_history_add(nt_history *history, const nt_op *op);

/* Writes the series of the op's outputs, or all series; but none that is in the file as it is. */
void nt_history_write(nt_history *history, nt_file *file, const nt_op *op);
void nt_history_write_all(nt_history *history, nt_file *file);

void nt_history_clear(nt_history *history);

#endif
