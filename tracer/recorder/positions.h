/* Follows what `arange` and integer `cumsum` count, through moves, casts and offsets, and records
 * its uses once it has been through a narrow format. */
#ifndef NT_POSITIONS_H
#define NT_POSITIONS_H

#include "tracer/core/op.h"
#include "tracer/recorder/file.h"

typedef struct {
    nt_map by_buffer; /* a storage and all its views */
    nt_map uses;      /* that have been written */
} nt_positions;

/* Call before the op is written. */
void nt_positions_follow(nt_positions *positions, nt_file *file, nt_op *op);

void nt_positions_forget(nt_positions *positions, uint64_t buffer);

#endif
