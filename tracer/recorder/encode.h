/* An op as its record in the trace. */
#ifndef NT_ENCODE_H
#define NT_ENCODE_H

#include "tracer/core/op.h"
#include "tracer/recorder/file.h"

typedef enum {
    NT_EXACT,
    NT_INFERRED,
    NT_UNCHECKED,
    NT_COVERAGE_COUNT
} nt_op_coverage;

extern const char *const nt_coverage_names[NT_COVERAGE_COUNT];
extern const char *const nt_phase_names[];
extern const char *const nt_role_names[NT_ROLE_COUNT];

nt_op_coverage nt_coverage_of(const nt_op *op);
nt_json *nt_encode_kinds(nt_kinds kinds);

/* Writes the op unless it is in the file already. */
void nt_write_op(nt_file *file, nt_op *op, nt_need need);

#endif
