/* Decides which ops are written. docs/trace-format.md lists the triggers. */
#ifndef NT_TRIGGERS_H
#define NT_TRIGGERS_H

#include "tracer/recorder/coverage.h"
#include "tracer/recorder/graph_steps.h"
#include "tracer/recorder/job.h"
#include "tracer/recorder/lineage.h"
#include "tracer/recorder/positions.h"
#include "tracer/recorder/provenance.h"
#include "tracer/recorder/steps.h"
#include "tracer/recorder/tallies.h"

/* All that the recorder knows. Only its own thread touches it. */
typedef struct {
    nt_settings settings;
    nt_file file;
    nt_history history;
    nt_steps steps;
    nt_graph_steps graph_steps;
    nt_provenance provenance;
    nt_coverage coverage;
    nt_hops hops;
    nt_job job;
    nt_tallies tallies;
    nt_positions positions;
    bool was_paused, has_lost_an_op;

    nt_map shapes_seen, sightings, ways;
    nt_map exponents;        /* the highest that each site has written */
    uint64_t opening_ops;    /* written because they are in set-up or the first step */
    uint64_t troubled_until; /* steps before this one, from the current one, are written whole */
} nt_recording;

/* Call after the op is explained and before it is applied. */
void nt_triggers_consider(nt_recording *recording, nt_op *op);

/* Writes the step so far, and will write the rest of it. */
void nt_triggers_write_step(nt_recording *recording);

/* The same, because a signal is ending the process or, with 0, the latest op's checks were lost. */
void nt_triggers_halt(nt_recording *recording, int signal);

void nt_triggers_death(nt_recording *recording, const char *exception);

/* Writes the counts of the ways that have been repeated. */
void nt_triggers_finish(nt_recording *recording);

#endif
