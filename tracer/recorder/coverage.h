/* Counts what was checked and what was not. */
#ifndef NT_COVERAGE_H
#define NT_COVERAGE_H

#include "tracer/recorder/encode.h"

typedef struct {
    uint64_t ops[NT_COVERAGE_COUNT];
    uint64_t scanned, lost, unwatched;
    nt_map unchecked_sites;
    uint64_t written_total; /* ops and drops, when it was last written */
} nt_coverage;

void nt_coverage_add(nt_coverage *coverage, const nt_op *op);

/* Whether anything has happened since it was last written. */
bool nt_coverage_is_stale(const nt_coverage *coverage);

void nt_coverage_write(nt_coverage *coverage, nt_file *file, uint64_t steps);

#endif
