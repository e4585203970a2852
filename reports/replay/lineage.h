/* Walks back from a non-finite value to where it began. */
#ifndef NT_LINEAGE_H
#define NT_LINEAGE_H

#include "reports/trace/process.h"

typedef enum {
    NT_COMPUTED,  /* by the op, or taken to be if the op was not checked */
    NT_HOST_DATA, /* the op copied it in */
    NT_FILLED,    /* the op is a memset */
    NT_UNWRITTEN, /* the op is the first that read it from memory never written */
    NT_LOST,      /* the op read it, and the trace does not say who wrote it */
} nt_beginning;

typedef enum {
    NT_UNWANTED,
    NT_MASK_OVERFLOW, /* a mask of the format's least value, pushed over the edge */
    NT_MEANT,
} nt_intent;

typedef struct {
    nt_op *op;
    nt_operand *operand;
    nt_kind kind;
    bool finite; /* what is wrong is no NaN or Inf, so `kind` and what follows mean nothing */
    nt_beginning beginning;
    nt_intent intent;

    const nt_scan *first_seen; /* the first statistics that showed it; may be a later op's */
    const nt_op *mask;         /* the origin of a meant Inf that the op read; may be NULL */
    bool doubtful;             /* the tracer only guessed that this op wrote it */
    bool ignored_input;        /* an input in a guessed format seemed to hold it already */
} nt_origin;

/* One kind of non-finite value in one operand, as an op read it or as it wrote it. */
typedef struct nt_lineage {
    nt_op *op;
    nt_operand *operand;
    nt_kind kind;

    nt_origin origin;
    const struct nt_lineage *previous; /* NULL at the origin */
    uint64_t gap;                      /* ops after `previous` that the trace leaves out */
    bool credible;                     /* else it may be other data, read in the wrong format */
    bool used;                         /* an op did more than copy it */
} nt_lineage;

/* A lineage is valid until its process's next op is read. NULL means that the value is only left
 * over in that memory, and no part of the tensor. */
const nt_lineage *nt_lineage_read(nt_op *op, nt_operand *operand, nt_kind kind);
const nt_lineage *nt_lineage_written(nt_op *op, nt_operand *operand, nt_kind kind);

/* Whether `a` is likelier than `b`, which may be NULL, to be what caused a symptom. */
bool nt_lineage_outranks(const nt_lineage *a, const nt_lineage *b);

/* Whether no check saw the value being made. */
bool nt_origin_is_unseen(const nt_origin *origin);

/* Whether the program asked for the origin's value, in intent.c. */
nt_intent nt_origin_intent(const nt_origin *origin);

#endif
