/* One observed call. A source describes it, the checker scans it, and then the recorder owns it. */
#ifndef NT_OP_H
#define NT_OP_H

#include <stdatomic.h>

#include "kernels/sample.h"
#include "kernels/stats.h"
#include "kernels/view.h"
#include "tracer/base/ranges.h"
#include "tracer/core/site.h"
#include "tracer/core/terms.h"

typedef struct nt_op nt_op;

/* The result of a scan. An input shares it with the op that last scanned the same elements. */
typedef struct nt_scan {
    atomic_uint references;
    bool has_sample, lost;

    /* Where the device will put the result; NULL once it has been collected. */
    struct nt_scratch *scratch;
    uint32_t slot;
    uint64_t ticket;

    nt_stats stats;
    nt_change change;
    nt_sample sample; /* not cleared, since few scans have one */
} nt_scan;

#define NT_MAX_WRITERS 4
#define NT_MAX_BIRTHS  4

/* Where an input's non-finite values of one kind came from. */
typedef struct {
    struct {
        uint64_t op;
        unsigned operand;
    } writers[NT_MAX_WRITERS];
    nt_op *births[NT_MAX_BIRTHS]; /* each holds a reference */
    unsigned writer_count, birth_count;
    uint64_t hops;
    bool unwritten, suspected, doubtful;
} nt_carry;

typedef struct {
    /* From the source. Strings must last. */
    const char *arg;
    const char *name;
    unsigned list_position; /* from 1 in a list argument, else 0 */
    nt_role role;
    nt_access access;
    nt_format format;
    uint64_t address; /* of element [0, 0, ...] */
    unsigned rank;
    int64_t sizes[NT_OPERAND_RANK], strides[NT_OPERAND_RANK];
    const char *factor; /* the argument, in device memory, whose zero means this is not read */
    bool inferred;      /* the sizes are only an upper bound */
    bool guessed;       /* the format is remembered from an earlier use of the memory */
    bool indirect;      /* `address` holds a pointer for each index of dimension 0 */
    bool on_host;
    bool unscanned;  /* nothing is to be learnt by a scan: it is all zeros, or integers */
    bool read_back;  /* the program gets to see it */
    bool sampled;    /* it is turned into a choice, in which NaN would no longer show */
    bool blank;      /* it was allocated, and not written */
    bool pending;    /* it is written after the op returns */
    bool in_storage; /* the source gave `held`, and vouches that its memory is live */
    bool asserted;   /* the program says that it must be finite */
    bool scattered;  /* updated only by moving some of the other inputs' elements into it */

    /* From the checker. */
    uint64_t buffer, offset; /* buffer 0 is none */
    nt_span bytes;           /* the offsets in the buffer that enclose it */
    bool host_writable;      /* so it may change with no op */
    nt_scan *before, *after;
    bool inherited; /* `before` is an earlier op's scan */
    bool reachable; /* a check may read it */
    bool patch;     /* it is a cache, of which the op writes a small part */
    bool spared;    /* it is a cache, and is not scanned this time */
    bool wants_sample;
    bool pins;              /* `held` */
    struct nt_buffer *held; /* its buffer, while the op is open */
    uint64_t view_key;

    /* From the recorder. */
    uint64_t writer;
    nt_carry *carries; /* one for each kind, if `carried` is not empty */
    nt_kinds carried, stale, wrote, born;
} nt_operand;

struct nt_op {
    atomic_uint references;
    const nt_site *site;
    NT_ARRAY(nt_operand) operands;
    NT_ARRAY(nt_scalar) scalars;
    NT_ARRAY(const char *) inner; /* the first few calls made inside it */
    const char *why_unchecked;
    unsigned micro_batch;
    uint32_t stream;
    bool failed;
    bool discarded;       /* it turned out to be no op */
    bool pairwise;        /* a listed output depends on the inputs at its own position only */
    bool described;       /* it is a launch whose operands were given, and not inferred */
    bool writes_anywhere; /* it may write memory that is not among its operands */
    bool in_watched_step;
    bool unwatched; /* so some operand was not scanned */
    atomic_bool raced;

    /* From the recorder. */
    uint64_t id, step;
    uint64_t nth; /* among the collectives of its name, from 1; or 0 */
    int64_t number;
    nt_phase phase;       /* unless the source gave it */
    uint64_t fingerprint; /* of its site, and of the births behind it */
    unsigned generation;  /* the length of the longest chain of births that it keeps alive */
    bool citable;         /* a `tally` or `positions` record may cite it, long after */
    bool numbered, lost, written, lineage_written;
};

/* These return NULL if memory ran out, and otherwise hold one reference. */
nt_op *nt_op_new(const nt_site *site);
nt_scan *nt_scan_new(void);

/* All of these accept NULL. */
nt_op *nt_op_retain(nt_op *op);
void nt_op_release(nt_op *op);
nt_scan *nt_scan_retain(nt_scan *scan);
void nt_scan_release(nt_scan *scan);

/* Makes room for this many operands, if it can, so that they need not be moved as they come. */
void nt_op_expect(nt_op *op, size_t operands);

/* A new operand, which the caller must set whole. NULL if memory ran out. */
nt_operand *nt_op_append(nt_op *op);

/* Copies the operand in, unless it has no elements. */
void nt_op_add(nt_op *op, const nt_operand *operand);
void nt_op_add_scalar(nt_op *op, nt_scalar scalar);
void nt_op_add_number(nt_op *op, const char *name, double number);
void nt_op_add_text(nt_op *op, const char *name, const char *text);
void nt_op_add_inner(nt_op *op, const char *name);

/* Says why some of the op is not checked. The first reason stands. */
void nt_op_unchecked(nt_op *op, const char *why);

/* Whether the op holds or makes a non-finite value, as far as the recorder can tell. */
bool nt_op_is_tainted(const nt_op *op);

/* `count` adjacent elements. */
nt_operand nt_operand_flat(const char *arg, nt_access access, uint64_t address, nt_format format,
                           uint64_t count);

/* Gives the operand these sizes, densely and in row-major order. */
void nt_operand_reshape(nt_operand *operand, unsigned rank, const int64_t *sizes);

nt_view nt_operand_view(const nt_operand *operand);

/* The index in each dimension of the element that a scan numbers `element`. False if there is
 * none: that place lies in a gap. */
bool nt_operand_index(const nt_operand *operand, uint64_t element, int64_t *index);

#endif
