/* What replay concludes: findings, and notes on the values that did no harm. */
#ifndef NT_FINDINGS_H
#define NT_FINDINGS_H

#include "reports/replay/causes.h"
#include "reports/trace/trace.h"

/* An op that a value passed through. */
typedef struct {
    const nt_op *op;
    nt_kind kind; /* that it wrote, or read if the chain ends in it */
    uint64_t gap; /* ops before it that the trace leaves out */
} nt_hop;

struct nt_finding {
    nt_verdict severity; /* NT_FAULT, NT_CRASH or NT_WARNING */
    int weight;          /* of two warnings, the weightier comes first */
    nt_origin origin;
    nt_diagnosis diagnosis;
    NT_LIST(nt_hop) chain; /* after the origin, to the symptom or to an unchecked op */
    bool chain_broken;     /* nothing links the origin to the chain but the order of events */

    const nt_way *symptom;          /* the first; NULL for a crash and most warnings */
    NT_LIST(const nt_way *) ways;   /* all of them */
    bool reached_loss_in_same_step; /* so its phase is forward */
    NT_LIST(const char *) damaged;  /* names of lasting tensors; known once the trace has ended */
    nt_integers victims;            /* other ranks that it reached through collectives */
    int64_t since_step;             /* where a run of skipped steps began, if after the origin */
    const nt_finding *fed_by;       /* a warning upstream of a fault's origin; may be NULL */
    nt_map makers;                  /* the processes in which it began, by their addresses */
    uint64_t lone_strikes; /* how often it began on one device, if that is suspect; else 0 */
    bool alerted;
    bool provisional; /* it stands in for a fault of a rank that is not being followed */

    /* A warning has no ways to count, so whoever adds it may set these. */
    uint64_t count;
    int64_t last_step;
};

typedef enum {
    NT_NOTE_OVERFLOW,
    NT_NOTE_MASK,
    NT_NOTE_INPUT,
    NT_NOTE_OTHER,
    NT_NOTE_TYPE_COUNT
} nt_note_type;

/* A site whose values were not traced to any symptom, and its first such value. */
typedef struct {
    nt_note_type type;
    nt_origin origin;
} nt_note;

typedef struct {
    NT_LIST(nt_finding *) findings; /* faults by their first symptom, then warnings */
    NT_LIST(nt_note) notes;
    uint64_t skipped_steps, harmless_skips;

    nt_map findings_by_site, excused_sites; /* by a site's key */

    /* Private to the files that include symptoms.h. */
    nt_map held_ways, scalings; /* by process */
    struct nt_collectives *collectives;
    bool trains, all_read;
} nt_findings;

/* In symptoms.c: these follow the trace as it is read. */
nt_listener nt_findings_listener(nt_findings *findings);
void nt_judge_held_ways(nt_findings *findings, const nt_trace *trace);

/* After each reading of a live trace: tells of harm from a rank that shows no fault of its own. */
void nt_judge_unclaimed_ways(nt_findings *findings, const nt_trace *trace);
void nt_forget_held_ways(nt_findings *findings);

/* In fates.c: adds the damage, the warnings and the notes, once all symptoms are known. */
void nt_judge_the_rest(nt_findings *findings, const nt_trace *trace);

/* In fates.c: the overflow that last passed out of sight before this op, or NULL. */
const nt_lineage *nt_last_escape_before(const nt_op *op);

/* In scaler.c: whether the origin came after the loss, in a step that was then skipped. */
bool nt_scaler_dealt_with(const nt_origin *origin);

/* In fates.c: whether the op's place has a finding or was excused, or the op follows a fault. */
bool nt_is_accounted_for(const nt_findings *findings, const nt_op *op);

/* Whether two sites are the same op on the same line of the same module, whoever called it. */
bool nt_is_same_place(const nt_site *a, const nt_site *b);

/* The finding about that place, whether in the forward or the backward pass; or NULL. */
nt_finding *nt_finding_at(const nt_findings *findings, const nt_site *site);

/* Adds a symptom, to the finding of its origin's place if there is one, and returns the finding. */
nt_finding *nt_add_fault(nt_findings *findings, const nt_way *way, const nt_lineage *value);

/* The origin's op raised, and the process ended. */
void nt_add_crash(nt_findings *findings, const nt_origin *origin);

/* A warning about one operand of an op, in the caller's words. NULL if its site has a finding. */
nt_finding *nt_add_warning(nt_findings *findings, nt_op *op, nt_operand *operand, int weight,
                           const nt_diagnosis *diagnosis);

/* A warning about a non-finite value's origin, with the chain that ends at `value`. Its diagnosis
 * may be added to. NULL likewise. */
nt_finding *nt_warn_of_value(nt_findings *findings, const nt_lineage *value, int weight);

/* Puts a finding at this place in the list, which then owns it. */
void nt_insert_finding(nt_findings *findings, size_t place, nt_finding *finding);

void nt_add_provisional_fault(nt_findings *findings, const nt_way *way, const nt_lineage *value);
void nt_drop_provisional_findings(nt_findings *findings);
void nt_findings_free(nt_findings *findings);

nt_moment nt_finding_moment(const nt_finding *finding);
uint64_t nt_finding_count(const nt_finding *finding); /* of symptoms, with repeats */
int64_t nt_finding_last_step(const nt_finding *finding);

#endif
