/* An op and its operands, as docs/trace-format.md defines them. */
#ifndef NT_REPORTS_OP_H
#define NT_REPORTS_OP_H

#include <obstack.h>

#include "kernels/format.h"
#include "reports/trace/fields.h"

#define NT_KIND(kind) ((nt_kinds)(1U << (kind)))
#define NT_INFS       (NT_KIND(NT_POS_INF) | NT_KIND(NT_NEG_INF))

#define NT_NO_NUMBER INT64_MIN

typedef enum {
    NT_READ,
    NT_WRITE,
    NT_UPDATE,
    NT_ACCESS_COUNT
} nt_access;

typedef enum {
    NT_UNCHECKED,
    NT_INFERRED,
    NT_EXACT,
    NT_COVERAGE_COUNT
} nt_coverage;

typedef enum {
    NT_NO_PHASE,
    NT_SETUP,
    NT_FORWARD,
    NT_BACKWARD,
    NT_OPTIMIZER,
    NT_PHASE_COUNT
} nt_phase;

/* What a non-finite value can reach: a tensor with a role, a check, a read-back or a choice. */
typedef enum {
    NT_NO_ROLE,
    NT_LOSS,
    NT_PARAMETER,
    NT_GRADIENT,
    NT_OPTIMIZER_STATE,
    NT_MODULE_BUFFER,
    NT_CHECK,
    NT_READ_BACK,
    NT_SAMPLING,
    NT_DEATH, /* in no record: the program died soon after an op read the value */
    NT_ROLE_COUNT
} nt_role;

extern const char *const nt_access_names[NT_ACCESS_COUNT];
extern const char *const nt_coverage_names[NT_COVERAGE_COUNT];
extern const char *const nt_phase_names[NT_PHASE_COUNT];
extern const char *const nt_role_names[NT_ROLE_COUNT];

/* An operand's statistics, before or after the op. */
typedef struct {
    nt_stats stats;
    nt_integers first_bad, last_bad;
} nt_scan;

typedef struct {
    uint64_t op, operand;
} nt_writer;

typedef NT_LIST(nt_writer) nt_writers;

/* Where one kind of non-finite value in an input came from. */
typedef struct {
    nt_writers from;
    nt_integers births;
    uint64_t hops;
    bool unwritten, suspected, doubtful;
} nt_carry;

typedef struct {
    char *arg, *name; /* `name` may be NULL */
    int64_t index;    /* in a list argument, else -1 */
    nt_role role;
    nt_access access;
    nt_format format;
    nt_integers sizes, strides;
    uint64_t buffer, offset, writer;
    bool guessed, inferred, blank, pending;
    nt_scan *before, *after; /* NULL if not checked */
    nt_carry *carries[NT_KIND_COUNT];
    nt_kinds stale, wrote, born;

    struct nt_memo *memo; /* replay's */
} nt_operand;

typedef struct {
    char *name;
    char *text; /* NULL for a number */
    double value;
} nt_scalar;

typedef NT_LIST(nt_scalar) nt_scalars;
typedef NT_LIST(char *) nt_inner_names;

typedef struct {
    struct nt_process *process;
    struct nt_site *site;
    uint64_t id;
    uint64_t line; /* of its record */

    /* As written. A later record may override them: ask nt_op_moment(). */
    int64_t step, number;
    nt_phase phase;
    uint64_t micro_batch; /* from 1; or 0 */
    uint64_t nth;         /* among the collectives of its name, from 1; or 0 */

    nt_coverage coverage;
    char *why_unchecked;
    bool raced, failed, pairwise, unwatched;
    NT_LIST(nt_operand) operands;
    nt_scalars scalars;
    nt_inner_names inner; /* the calls and kernels inside it, demangled */

    bool kept;            /* until the trace is closed; other ops leave when the window moves on */
    struct obstack parts; /* holds its lists, texts and scans, which therefore cannot grow */
} nt_op;

/* Empty, with room for that many operands. */
nt_op *nt_op_new(size_t operands);

/* NULL if the record lacks what every op has. */
nt_op *nt_op_parse(const cJSON *record, struct nt_process *process, uint64_t line);
void nt_op_free(void *op);

/* These last as long as the op. Memory comes zeroed. */
void *nt_op_allocate(nt_op *op, size_t bytes);
char *nt_op_copy_text(nt_op *op, const char *text);

/* Gives an op that has no operands one for a finding to point at. */
void nt_op_invent_output(nt_op *op, const char *arg, nt_format format);

bool nt_op_is_finite(const nt_op *op);
bool nt_op_was_scanned(const nt_op *op); /* in part, at least */
const nt_scalar *nt_op_scalar(const nt_op *op, const char *name);
const nt_operand *nt_op_operand(const nt_op *op, const char *arg); /* the first; may be NULL */

/* Whether `output` may depend on `input`: in a foreach op, only those at its own index do. */
bool nt_op_feeds(const nt_op *op, const nt_operand *input, const nt_operand *output);

/* The declared name, else the argument's. */
const char *nt_operand_label(const nt_operand *operand);
nt_kinds nt_operand_carried(const nt_operand *operand);

static inline nt_kinds nt_scan_kinds(const nt_scan *scan)
{
    return scan ? nt_stats_kinds(&scan->stats) : 0;
}

static inline double nt_scan_magnitude(const nt_scan *scan)
{
    return scan ? nt_stats_magnitude(&scan->stats) : 0;
}

bool nt_scan_has_finite(const nt_scan *scan);

#endif
