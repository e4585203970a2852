/* What the files that judge symptoms share. */
#ifndef NT_SYMPTOMS_H
#define NT_SYMPTOMS_H

#include "reports/replay/findings.h"

/* In findings.c */

nt_finding *nt_new_finding(nt_findings *findings, const nt_site *site, nt_verdict severity);
void nt_describe_finding(nt_finding *finding, const nt_origin *origin, const nt_lineage *value);
void nt_sort_findings(nt_findings *findings);
int nt_compare_ways(const nt_way *a, const nt_way *b); /* below 0 if `a` came first */

/* In harm.c */

typedef enum {
    NT_HARMLESS,
    NT_HARMLESS_IN_TRAINING, /* such as a logged metric; it may yet prove to be the model's */
    NT_HARMLESS_IF_SKIPPED,  /* it may be the loss scaler's business */
    NT_HARMFUL,
} nt_harm;

nt_harm nt_harm_of(const nt_way *way, const nt_lineage *value);

/* Whether the value is a mask, or a fill or garbage that was only moved about. */
bool nt_is_inert(const nt_lineage *value);

/* One kind of value as it reached the way's end; NULL if none did, or it is not credible. */
const nt_lineage *nt_way_value(const nt_way *way, nt_kind kind);
const nt_lineage *nt_way_weightiest(const nt_way *way); /* likewise */

/* In skips.c */

void nt_skips_note_gradient(nt_findings *findings, nt_way *way);
bool nt_skips_end_step(nt_findings *findings, const nt_process *process, const nt_step *step);
void nt_skips_finish(nt_findings *findings, const nt_process *process);
void nt_skips_forget(nt_findings *findings);
bool nt_has_bad_gradients(const nt_findings *findings, const nt_process *process);

/* In scaler.c */

/* Whether the origin is in the backward pass, comes after it, or multiplies the loss by a scale. */
bool nt_follows_the_loss(const nt_origin *origin);
bool nt_scales_the_loss(const nt_origin *origin);
bool nt_scale_may_cure(const nt_origin *origin);
bool nt_left_weights_alone(const nt_process *process, const nt_step *step);

/* In deaths.c */

void nt_judge_death(nt_findings *findings, nt_process *process);

/* In collectives.c */

void nt_collectives_note(nt_findings *findings, nt_op *op);
void nt_collectives_forget(nt_findings *findings);

/* Whether the value came out of a collective into which its own rank did not put it. */
bool nt_came_from_peer(const nt_lineage *value);

/* For a value from a peer whose sender is not in the trace. */
nt_diagnosis nt_diagnose_receipt(const nt_origin *origin);

/* The weightiest of `best` and those inputs of a collective that could come out as `wanted`. */
const nt_lineage *nt_best_sent(nt_op *op, nt_kind wanted, const nt_lineage *best);

/* The same value, traced on to the rank that sent it if the trace has that. The result is valid
 * until the next call. Call it once all files are read. */
const nt_lineage *nt_trace_to_sender(nt_findings *findings, const nt_lineage *value);

#endif
