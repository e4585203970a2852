/* Warnings of what corrupts results and shows no NaN or Inf. docs/warnings.md has the rules. */
#ifndef NT_WARNINGS_H
#define NT_WARNINGS_H

#include "reports/replay/findings.h"

/* The weights of the warnings, least first. */
enum {
    NT_WEIGHT_SATURATION = 10,
    NT_WEIGHT_FLUSHED_GRADIENTS,
    NT_WEIGHT_LOST_UPDATES,
    NT_WEIGHT_POSITIONS,
    NT_WEIGHT_SWALLOWED,
};

/* Call once the process's symptoms are all known. */
void nt_warn_of_silent_damage(nt_findings *findings, nt_process *process);

/* Its parts, each in a file of its own. */
void nt_warn_of_swallowed_overflows(nt_findings *findings, const nt_process *process);
void nt_warn_of_colliding_positions(nt_findings *findings, const nt_process *process);
void nt_warn_of_lost_updates(nt_findings *findings, const nt_site_tally *tally);
void nt_warn_of_flushed_gradients(nt_findings *findings, const nt_site_tally *tally);
void nt_link_warnings_to_faults(nt_findings *findings, nt_process *process);

/* Stretches of a tally, pooled. */
typedef struct {
    const nt_stretch *first; /* NULL if there is none */
    uint64_t steps;
    int64_t last_step;
    double count, due;
} nt_pool;

/* The last stretches in a row in which nearly all that was due is lost. */
nt_pool nt_tally_lost_tail(const nt_site_tally *tally);

nt_phrase nt_say_share_lost(const nt_pool *pool); /* 97% */

/* Dates the warning from the pool's first step. */
void nt_warn_of_pool(nt_findings *findings, const nt_pool *pool, int weight,
                     const nt_diagnosis *diagnosis);

/* Past this power of two, the format's values lie further apart than the positions do. */
double nt_last_distinct_position(const nt_positions_use *use);

#endif
