/* How far each site and module stayed from the ends of its format. */
#ifndef NT_HEADROOM_H
#define NT_HEADROOM_H

#include "reports/replay/findings.h"

/* One series of one process, over the whole run. */
typedef struct {
    nt_process *process;
    size_t index; /* of the series */
    const nt_series *series;
    double magnitude, bits; /* the greatest, and how often it can still double */
    const nt_span *peak;
    double shares[NT_SHARE_COUNT]; /* the mean over the steps in which it ran */
    bool loss_scaled;              /* a scaler keeps it near the limit on purpose */
    nt_op *stand_in;               /* see nt_stand_in_op() */
} nt_place;

typedef NT_LIST(nt_place *) nt_places;

/* A module's own sites, without those of the modules inside it. */
typedef struct {
    const nt_place *tightest;
    double shares[NT_SHARE_COUNT]; /* the greatest of any site */
} nt_module_headroom;

typedef struct {
    nt_places all;      /* by process, in the order in which they first ran */
    nt_places sites;    /* each in the process where it is tightest; that first */
    nt_places tightest; /* a few sites that are not scaled, each of another module */
    NT_LIST(nt_module_headroom) modules; /* the tightest first */
} nt_headroom;

void nt_measure_headroom(nt_headroom *headroom, const nt_trace *trace, const nt_findings *findings);
void nt_headroom_free(nt_headroom *headroom);

/* Whether a loss scaler, if there is one, sets the size of such an output. */
bool nt_follows_loss_scale(const nt_site *site, nt_phase phase, uint64_t elements);

/* Whether its values are meant to fill the format: scaled gradients, and anything in fp8. */
bool nt_place_is_scaled(const nt_place *place);

/* A finding needs an op, and the trace holds few. This one has no id and no statistics, only the
 * place and a step. The place owns it. */
nt_op *nt_stand_in_op(nt_place *place, int64_t step);

/* The first step of a fault in the process, or INT64_MAX. */
int64_t nt_first_fault_step(const nt_findings *findings, const nt_process *process);

nt_phrase nt_say_span(const nt_span *span);  /* at step 7; in steps 640 to 659 */
nt_phrase nt_say_percent(double share);      /* 47%, 0.4% */
nt_phrase nt_say_where(const nt_site *site); /* aten::bmm in attn (train.py:28) */

#endif
