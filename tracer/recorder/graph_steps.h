/* PyTorch's steps where there are graphs. The adapter sees a step when it is captured, though
 * nothing runs then, and sees nothing when it is replayed. */
#ifndef NT_GRAPH_STEPS_H
#define NT_GRAPH_STEPS_H

#include "tracer/recorder/steps.h"

typedef struct {
    /* Of the step with this index. */
    uint64_t step;
    nt_map replayed; /* the captures' ids */
    bool captured, begun_by_replay;
} nt_graph_steps;

void nt_graph_steps_note_capture(nt_graph_steps *graphs, const nt_steps *steps);

/* Whether the step that the adapter says begins now has begun already. */
bool nt_graph_steps_absorb(nt_graph_steps *graphs, const nt_steps *steps, const nt_step_mark *mark);

/* Call before a replay's ops are entered. Begins a step if that is due. */
void nt_graph_steps_note_replay(nt_graph_steps *graphs, nt_steps *steps, uint64_t capture);

#endif
