/* What one process's file has said so far. */
#ifndef NT_REPORTS_PROCESS_H
#define NT_REPORTS_PROCESS_H

#include "reports/symbols/symbols.h"
#include "reports/trace/habits.h"
#include "reports/trace/op.h"
#include "reports/trace/op_kinds.h"
#include "reports/trace/placement.h"
#include "reports/trace/range_log.h"
#include "reports/trace/rounding.h"

typedef enum {
    NT_OTHER_SOURCE,
    NT_CUBLAS,
    NT_LAUNCH,
    NT_COPY,
    NT_MEMSET,
    NT_GRAPH,
    NT_API,
    NT_ATEN,
    NT_NCCL,
} nt_source;

typedef struct {
    int64_t step;
    double magnitude;
    nt_kinds kinds;
} nt_point;

/* The greatest magnitude that a site wrote to one argument, step by step. */
typedef struct {
    char *arg;
    nt_map points; /* by step + 1 */
} nt_history;

typedef struct nt_site {
    nt_source source;
    char *name; /* demangled, without return type and parameters */
    char *stem; /* as nt_op_stem() gives it */
    nt_op_kind kind;
    char *module; /* NULL outside any, and in the root module */
    bool in_module;
    const struct nt_site *forward; /* of a backward op; may be NULL */
    char *node;                    /* and its autograd node */
    char *fused;                   /* what torch.compile made it of, in words; may be NULL */
    bool differentiated;           /* some backward op has this as its forward op */
    nt_addresses stack;
    uint64_t key; /* equal for the same place in another process */
    NT_LIST(nt_history) histories;
    nt_point latest;                      /* of the last step that has an op of it in the file */
    uint64_t unchecked;                   /* ops, by the last `coverage` record */
    const nt_op *first_negative;          /* the first op that gave birth to -Inf */
    int64_t first_brought[NT_KIND_COUNT]; /* 1 + the step in which it first made or let in a kind */
} nt_site;

typedef enum {
    NT_NO_STEPS,
    NT_STEPS_MARKED,
    NT_STEPS_BY_KERNEL,
    NT_STEPS_BY_PYTORCH,
    NT_STEPS_INFERRED,
    NT_STEPS_HOW_COUNT
} nt_steps_how;

extern const char *const nt_steps_how_names[NT_STEPS_HOW_COUNT];

/* A `steps` record. */
typedef struct {
    nt_steps_how how;
    const nt_site *site;
    char *glob;
    int64_t step;
    nt_integers starts;
    uint64_t first_buffer; /* those with lower ids are from set-up */
    uint64_t line;
} nt_numbering;

/* The figures are NaN if they are not known. */
typedef struct {
    double learning_rate, loss_scale;
    bool found_inf;
} nt_facts;

/* A `step` record. */
typedef struct {
    int64_t step;
    int64_t number; /* the program's own, or else `step` */
    bool whole, updated, has_loss;
    double loss;
    nt_integers ways;
    nt_facts facts;
    double time;
} nt_step;

/* A `reached` record, with its repeats. */
typedef struct {
    uint64_t id;
    nt_op *op;
    nt_operand *operand;
    nt_role what;
    nt_kinds kinds;
    nt_facts facts;
    double time;
    uint64_t count;
    int64_t last_step;
} nt_way;

typedef struct {
    uint64_t ops, by_coverage[NT_COVERAGE_COUNT];
    uint64_t scanned, dropped, unwatched, unwritten, steps;
    uint64_t cupti_launches, cupti_missed;
} nt_totals;

typedef struct {
    char *message;
    bool stopped;
} nt_trouble;

/* A `region` record. */
typedef struct {
    uint64_t offset, bytes;
    char *name; /* may be NULL */
    nt_role role;
} nt_region;

typedef NT_LIST(nt_region) nt_regions;

/* A `death` record. */
typedef struct {
    char *exception; /* NULL if the process did not die of one */
    uint64_t last_op;
    double time;
} nt_death;

/* A `halt` record. */
typedef struct {
    nt_op *op;       /* may be NULL */
    uint64_t signal; /* that came after the op; 0 if the op's checks were lost */
} nt_halt;

typedef struct nt_process {
    const char *path; /* of its file */
    char *host, *program;
    uint64_t pid, rank;
    nt_placement placement;
    double started;
    double capability; /* of its first device; 0 if unknown */

    nt_map objects, sites, ops, ways;
    NT_LIST(nt_numbering) numberings;
    NT_LIST(nt_trouble) troubles;

    nt_map regions; /* nt_regions, by buffer */
    nt_death death;
    nt_halt crash, first_loss;
    nt_range_log ranges;
    nt_rounding rounding;

    nt_map steps;                    /* by step + 1 */
    int64_t first_ended, last_ended; /* the steps that have a record; both -1 if none */

    nt_totals reported, written; /* by the last `coverage` record, and by counting `op` records */
    nt_habits habits;
    bool knows_parameters;
    bool compiles; /* with torch.compile */
    bool ended;
} nt_process;

/* When an op ran. Set-up belongs to step 0. */
typedef struct {
    int64_t step, number;
    nt_phase phase;
} nt_moment;

nt_process *nt_process_new(const char *path);
void nt_process_free(nt_process *process);
void nt_process_forget_steps(nt_process *process);

/* The op with this id, which is kept from now on; NULL if it is not in memory. */
nt_op *nt_process_op(const nt_process *process, uint64_t id);

const nt_step *nt_process_step(const nt_process *process, int64_t step); /* may be NULL */
nt_totals nt_process_totals(const nt_process *process);
const nt_numbering *nt_process_numbering(const nt_process *process); /* the last; may be NULL */
nt_moment nt_op_moment(const nt_op *op);
nt_history *nt_site_history(const nt_site *site, const char *arg); /* may be NULL */

static inline bool nt_op_is(const nt_op *op, nt_op_kinds kinds)
{
    return kinds >> op->site->kind & 1;
}

#endif
