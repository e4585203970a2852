/* Which op wrote each live part of each buffer. */
#ifndef NT_VALUES_H
#define NT_VALUES_H

#include "tracer/base/map.h"
#include "tracer/core/op.h"

/* What is left of an op's output. */
typedef struct {
    nt_op *op; /* holds a reference */
    nt_operand *operand;
    nt_span bytes;
} nt_value;

/* Oldest first. Values overlap where the newer has gaps, or is only a guess. */
typedef struct {
    NT_ARRAY(nt_value) values;
    bool incomplete; /* some have been forgotten to save memory */
} nt_contents;

typedef struct {
    nt_map buffers;
} nt_values;

/* Never NULL. */
const nt_contents *nt_values_in(const nt_values *values, uint64_t buffer);

/* Enters an output, whose `wrote` is settled, over what it replaced. */
void nt_values_write(nt_values *values, nt_op *op, nt_operand *operand);

/* Drops the guesses about an input that a scan has found to be finite. */
void nt_values_clear_suspicion(nt_values *values, const nt_operand *operand);

void nt_values_free_buffer(nt_values *values, uint64_t buffer);

/* An output that a kernel may or may not have written, and that was not checked. */
static inline bool nt_value_is_opaque(const nt_value *value)
{
    return value->operand->inferred && !value->operand->after;
}

/* A few elements that were moved into a cache, which was not scanned to find them. */
static inline bool nt_value_is_scattered(const nt_value *value)
{
    return value->operand->scattered && value->operand->spared;
}

/* The bytes of its buffer that enclose the non-finite elements of a scan of the operand. */
nt_span nt_bad_bytes(const nt_operand *operand, const nt_scan *scan);

#endif
