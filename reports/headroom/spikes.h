/* A loss that leapt and stayed finite, and the first site whose magnitude leapt before it. */
#ifndef NT_SPIKES_H
#define NT_SPIKES_H

#include "reports/headroom/headroom.h"

typedef struct {
    const nt_process *process;
    const nt_loss_leap *leap;
    const nt_output_leap *first; /* NULL if no site leapt */
    const nt_series *series;     /* likewise */
} nt_spike;

typedef NT_LIST(nt_spike) nt_spikes;

/* By step, and one for all ranks. Free `items`. */
nt_spikes nt_find_spikes(const nt_trace *trace);

nt_phrase nt_say_spike(const nt_spike *spike);

#endif
