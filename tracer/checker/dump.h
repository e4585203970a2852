/* `bisect --dump`: picks out the op that NANTRACE_DUMP names, and saves its inputs.
 * Unlike all else in the checker, this waits for the GPU. */
#ifndef NT_DUMP_H
#define NT_DUMP_H

#include "tracer/checker/inspection.h"

/* Reads the variables. */
void nt_dump_start(void);

/* As the launcher gave it, and later the framework. */
void nt_dump_set_rank(uint64_t rank);

/* For ATen's ops, which the adapter saves: whether the next op, at this site, may be the one. */
bool nt_dump_is_due(const nt_site *site);

/* For any other op, once its operands are placed: saves its inputs if it is the one. */
void nt_dump_if_due(const nt_inspection *inspection);

#endif
