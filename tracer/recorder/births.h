/* Hands births on from writer to reader, so that a value keeps them however far it travels. */
#ifndef NT_BIRTHS_H
#define NT_BIRTHS_H

#include "tracer/core/op.h"

#define nt_each_kind(kind, kinds)                                                                  \
    for (nt_kind kind = 0; (kind) < NT_KIND_COUNT; (kind)++) /* NOLINT(*-macro-parentheses) */     \
        if ((kinds) >> (kind)&1)

/* The kinds that reach an output from the op's inputs. */
nt_kinds nt_kinds_feeding(const nt_op *op, const nt_operand *output);

/* Names an output as a source of what `carry` brings, and passes on its births. */
void nt_carry_add_writer(nt_carry *carry, nt_kind kind, nt_op *op, const nt_operand *output);

/* Sets the op's generation and fingerprint, once its inputs' carries are settled. */
void nt_births_seal(nt_op *op);

/* The same for any value of these kinds that has the same birthplaces. For an output it is of what
 * was written, else of what was read. */
uint64_t nt_births_fingerprint(const nt_op *op, const nt_operand *operand, nt_kinds kinds);

#endif
