/* What a PTX opcode says about the values that it is given. */
#ifndef NT_PTX_OPCODE_H
#define NT_PTX_OPCODE_H

#include <stdint.h>

#include "kernels/format.h"
#include "tracer/sources/ptx_syntax.h"

/* How some bits are used: a bit `1 << format` for each float format, and these. */
typedef uint32_t nt_ptx_uses;
#define NT_USED_AS_INTEGER (1U << NT_FORMAT_COUNT)
#define NT_USED_AS_BITS    (2U << NT_FORMAT_COUNT)

typedef enum {
    NT_PTX_COMPUTES,
    NT_PTX_SCALES, /* the same, but its result is no address even if an operand is */
    NT_PTX_MOVES,
    NT_PTX_LOADS_PARAMETER,
    NT_PTX_LOADS,
    NT_PTX_STORES,
    NT_PTX_UPDATES,
} nt_ptx_effect;

typedef struct {
    nt_ptx_effect effect;
    nt_ptx_uses result, operands; /* none where the opcode does not say */
    unsigned bytes;               /* of one value of its type */
} nt_ptx_opcode;

nt_ptx_opcode nt_ptx_opcode_of(nt_ptx_word word);

#endif
