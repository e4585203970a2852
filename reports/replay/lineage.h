/* Walks back from a non-finite value to where it began. */
#ifndef NT_LINEAGE_H
#define NT_LINEAGE_H

#include "reports/trace/process.h"

typedef enum {
    NT_COMPUTED,  /* by the op, or taken to be if the op was not checked */
    NT_HOST_DATA, /* the op copied it in, or is the first to use data that no op wrote */
    NT_FILLED,    /* the op is a memset, or a fill that was given this value */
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
    const nt_site *entry;      /* where data came in, if that was before this op; else NULL */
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
    const nt_op *rival;                /* the origin of a value that may have taken its place */
} nt_lineage;

/* A lineage is valid until its process's next op is read. NULL means that the value is only left
 * over in that memory, and no part of the tensor. */
const nt_lineage *nt_lineage_read(nt_op *op, nt_operand *operand, nt_kind kind);
const nt_lineage *nt_lineage_written(nt_op *op, nt_operand *operand, nt_kind kind);

/* In ranking.c */

/* Whether `a` is likelier than `b`, which may be NULL, to be what caused a symptom. */
bool nt_lineage_outranks(const nt_lineage *a, const nt_lineage *b);

/* Below 0 if `a` is the weightier sort of value. */
int nt_compare_sorts(const nt_lineage *a, const nt_lineage *b);

/* Whether the op may as well have passed on `other`. */
bool nt_are_rivals(const nt_op *op, const nt_lineage *chosen, const nt_lineage *other);

/* Whether no check saw the value being made. */
bool nt_origin_is_unseen(const nt_origin *origin);

/* In beginnings.c: for a value that nothing earlier explains. `carry` may be NULL. */
nt_beginning nt_beginning_of_input(const nt_lineage *value, const nt_carry *carry);
nt_beginning nt_beginning_of_output(const nt_lineage *value);

/* Whether an input came from outside, and all that happened to it so far was to be moved about. */
bool nt_is_first_real_use(const nt_lineage *value);

/* Whether no op wrote it and no Python code read it first, as with what gloo's threads receive. */
bool nt_was_first_seen_off_python(const nt_origin *origin);

/* The output of the collective whose result this op delivers, if that is all it does; or NULL. */
nt_operand *nt_collective_behind(const nt_lineage *output, const nt_lineage *input, nt_op **op);

void nt_prefer_narrowest_output(nt_origin *origin);
const nt_operand *nt_source_of_copy(const nt_op *op); /* NULL unless it is a CUDA copy */

/* In intent.c: whether the program asked for the origin's value. */
nt_intent nt_origin_intent(const nt_origin *origin);

#endif
