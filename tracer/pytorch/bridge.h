/* What the shim offers to the PyTorch adapter, which is built later, against the user's PyTorch.
 * The two always come from one release, so this may change freely. */
#ifndef NT_BRIDGE_H
#define NT_BRIDGE_H

#include <stddef.h>

#include "kernels/format.h"
#include "tracer/core/terms.h"

typedef struct nt_site nt_site;

/* Room for what the shim keeps of an open op. */
typedef struct {
    void *words[12];
} nt_bridge_op;

/* Strings given to the bridge must last for ever, as literals and the results of `name` do. */

typedef struct {
    const char *file, *function;
    int line;
} nt_python_frame;

typedef struct {
    nt_source source;
    const char *name;
    const char *fused;      /* what a compiler made this kernel of, in words; or NULL */
    const char *module;     /* "" in the root module, NULL outside any */
    const nt_site *forward; /* for an op in the backward pass: the op that it differentiates */
    const char *node;       /* and the autograd node that runs it */
    const nt_python_frame *stack; /* innermost first */
    unsigned depth;
} nt_place;

typedef struct {
    uint64_t id; /* from `new_storage_id`; a storage whose data moves takes a new one */
    const void *data;
    uint64_t bytes;
    int device;  /* a CUDA ordinal, or -1 for the host */
    bool shared; /* with NumPy or another process, so that it may change with no op */

    /* These last until `storages_freed`, which may come long after the storage has died. */
    struct nt_buffer **entry; /* for the shim's use; what it points to is NULL at first */
    const void *owner;
    nt_liveness_test *is_live;
} nt_storage;

typedef enum {
    NT_TENSOR_PLAIN,
    NT_TENSOR_READ_BACK, /* an input whose values the program gets to see */
    NT_TENSOR_ASSERTED,  /* an input that must be finite: the loss, if that is its role */
    NT_TENSOR_SAMPLED,   /* an input that is turned into a choice, as by argmax */
    NT_TENSOR_BLANK,     /* an output that was allocated and not written */
    NT_TENSOR_PENDING,   /* an output that is written later, as by a collective */
    NT_TENSOR_SCATTERED, /* updated only by moving some of the other inputs' elements into it */
} nt_tensor_use;

typedef struct {
    const char *arg;
    unsigned list_position; /* from 1 in a list argument, else 0 */
    nt_access access;
    nt_tensor_use use;
    const char *name; /* if NULL, that of the declared region that holds it */
    nt_role role;     /* likewise */

    nt_storage storage;
    uint64_t offset; /* in bytes */
    nt_format format;
    unsigned rank; /* at most NT_OPERAND_RANK */
    int64_t sizes[NT_OPERAND_RANK], strides[NT_OPERAND_RANK];
} nt_tensor;

typedef struct {
    const nt_site *site;
    nt_phase phase;
    unsigned micro_batch; /* from 1; or 0 */
    bool pairwise;        /* a listed output depends on the inputs at its own position only */

    /* NT_READ and NT_UPDATE tensors. One that is only written is given when the op ends. */
    const nt_tensor *tensors;
    size_t tensor_count;
    void *stream; /* the current one on the first GPU among them; NULL is the default stream */
    const nt_scalar *scalars;
    size_t scalar_count;
    size_t outputs_expected; /* a guess will do */
} nt_op_start;

typedef struct {
    const nt_tensor *outputs; /* NT_WRITE */
    size_t output_count;
    void *stream;
    const char *why_unchecked; /* if some tensor could not be described */
    bool raised;
    bool wrote_again; /* perhaps, to what `scan_early` was given */

    /* Whether the storages that were given at the start as read, and as updated, are all still
     * alive and where they were. If not, none of that group is scanned again. */
    bool inputs_intact, updates_intact;
} nt_op_end;

typedef struct {
    const char *(*name)(const char *text);

    /* For what outlasts an op, and so should stay out of the program's heap. */
    void *(*allocate)(size_t bytes);
    void (*free)(void *block);

    /* Equal places give one site. This is slow, so keep the result. NULL if memory ran out. */
    const nt_site *(*site)(const nt_place *place);

    /* Scans the inputs. Until the op ends, this thread's CUDA calls are listed under it and are
     * not checked themselves. Ops may nest, and end in reverse order. False if it is not traced. */
    bool (*begin)(nt_bridge_op *op, const nt_op_start *start);

    /* Scans one of the tensors that were given at the start, which is on the host and has been
     * updated, while it is still in the cache. */
    void (*scan_early)(nt_bridge_op *op, size_t index);

    /* Scans the outputs and updated tensors, and records the op. */
    void (*end)(nt_bridge_op *op, const nt_op_end *end);

    /* Ends an op and records nothing: it turned out to be a view, or to touch no data. */
    void (*discard)(nt_bridge_op *op);

    /* From now on, this is asked about each CUDA call that is made inside no op. */
    void (*locate_calls_with)(nt_locator *locator);

    uint64_t (*new_storage_id)(void);
    void (*storages_freed)(struct nt_buffer **const *entries, size_t count);

    /* Names a byte range of a storage, in place of any that it overlaps. `name` may be NULL. */
    void (*declare)(const nt_storage *storage, uint64_t offset, uint64_t bytes, nt_format format,
                    const char *name, nt_role role);

    /* Begins a step. `number` is the trainer's own, or NULL. Once the program has marked a step
     * itself, through nantrace.h, these are ignored. */
    void (*step)(const int64_t *number, nt_step_kind kind);

    /* Notes a figure of the current step: "learning_rate", "loss_scale" or "compiled". */
    void (*fact)(const char *name, double value);

    /* An exception is ending the program. The text is copied. */
    void (*died)(const char *exception);

    /* Says on stderr and in the trace what cannot be seen. The text is copied. */
    void (*warn)(const char *message);

    /* While paused, no source checks or counts anything, on any thread. */
    void (*pause)(bool paused);

    /* Whether the next op, at this site, may be the one that `bisect --dump` wants. */
    bool (*dump_is_due)(const nt_site *site);
} nt_bridge;

/* The shim exports a `const nt_bridge` under this name. */
#define NT_BRIDGE_SYMBOL "nantrace_bridge"

#endif
