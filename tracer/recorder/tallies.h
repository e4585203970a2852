/* Counts, by site and step, how many of the elements that an op had work for show a result. */
#ifndef NT_TALLIES_H
#define NT_TALLIES_H

#include "tracer/core/op.h"
#include "tracer/recorder/file.h"

typedef struct {
    nt_map by_site; /* and by measure */
} nt_tallies;

/* Call after the op is explained and before it is written. */
void nt_tallies_add(nt_tallies *tallies, nt_file *file, nt_op *op);

/* Writes those that are not in the file as they stand. */
void nt_tallies_write_all(nt_tallies *tallies, nt_file *file);

#endif
