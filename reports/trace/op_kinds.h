/* What sort of arithmetic an ATen op does. Rules go by these kinds, never by an op's name. */
#ifndef NT_OP_KINDS_H
#define NT_OP_KINDS_H

#include <stdint.h>

typedef enum {
    NT_OP_OPAQUE, /* a kernel or library call, or an ATen op that the table lacks */

    /* These make values from no tensor. */
    NT_OP_ALLOCATE,
    NT_OP_FILL,
    NT_OP_RANGE,
    NT_OP_RANDOM,

    /* These pass values on unchanged, but for a cast. */
    NT_OP_COPY,    /* a copy, a cast or a read-back */
    NT_OP_GATHER,  /* cat, index, embedding, pad */
    NT_OP_SCATTER, /* index_put, scatter_add; some of them add */
    NT_OP_SELECT,  /* where, masked_fill, nan_to_num */
    NT_OP_EXTREME, /* max, min, topk, relu */
    NT_OP_CLAMP,

    /* These give no floating-point result. */
    NT_OP_COMPARE,
    NT_OP_CHOICE, /* argmax, multinomial */

    NT_OP_SUM,
    NT_OP_DIFFERENCE,
    NT_OP_MULTIPLY,
    NT_OP_PRODUCT, /* of matrices, or a convolution */
    NT_OP_DIVIDE,
    NT_OP_POWER,
    NT_OP_ROOT,
    NT_OP_LOG,
    NT_OP_EXP,
    NT_OP_ARC,        /* acos and others that are defined on part of the line only */
    NT_OP_SATURATE,   /* tanh, sigmoid, erf: Inf gives what any large value would */
    NT_OP_ACTIVATION, /* gelu, silu, dropout */
    NT_OP_SOFTMAX,
    NT_OP_ATTENTION,
    NT_OP_REDUCE,    /* sum, mean, cumsum */
    NT_OP_NORM,      /* a sum of squares: norm, var, std */
    NT_OP_NORMALIZE, /* layer_norm and its like */
    NT_OP_LOSS,
    NT_OP_SOLVE,     /* inverses and factorisations */
    NT_OP_OPTIMIZER, /* a fused update */
    NT_OP_SCALER,    /* the loss scaler's own */
    NT_OP_COLLECTIVE,
    NT_OP_KIND_COUNT
} nt_op_kind;

/* A set of kinds: NT_OPS(SUM) | NT_OPS(REDUCE). */
typedef uint64_t nt_op_kinds;
#define NT_OPS(kind) (UINT64_C(1) << NT_OP_##kind)

/* "add" for aten::add, aten::add_ and aten::_foreach_add_. Free it. */
char *nt_op_stem(const char *name);

nt_op_kind nt_op_kind_of(const char *name);

#endif
