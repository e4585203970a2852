#include "tracer/recorder/graph_steps.h"

typedef struct {
    bool model, backward, optimizer;
} work_done;

static work_done work_of_step(const nt_steps *steps)
{
    work_done done = {.optimizer = steps->step.updated};
    nt_array_each(op, &steps->window) {
        done.model |= (*op)->site->module != NULL;
        done.backward |= (*op)->phase == NT_PHASE_BACKWARD;
        done.optimizer |= (*op)->phase == NT_PHASE_OPTIMIZER;
    }
    return done;
}

static void catch_up(nt_graph_steps *graphs, const nt_steps *steps)
{
    if (graphs->step == nt_steps_begun(steps))
        return;
    nt_map_clear(&graphs->replayed, NULL);
    *graphs = (nt_graph_steps){.step = nt_steps_begun(steps)};
}

void nt_graph_steps_note_capture(nt_graph_steps *graphs, const nt_steps *steps)
{
    catch_up(graphs, steps);
    graphs->captured = true;
}

bool nt_graph_steps_absorb(nt_graph_steps *graphs, const nt_steps *steps, const nt_step_mark *mark)
{
    catch_up(graphs, steps);
    if (mark->marked || mark->kind != NT_NEXT_STEP || steps->source != NT_STEPS_BY_PYTORCH ||
        !(graphs->captured || graphs->begun_by_replay))
        return false;
    work_done done = work_of_step(steps);
    bool only_captured = graphs->captured && !graphs->replayed.count && !done.model &&
                         !done.backward && !done.optimizer;
    bool awaits_optimizer = graphs->begun_by_replay && done.backward && !done.optimizer;
    graphs->captured = graphs->begun_by_replay = false;
    return only_captured || awaits_optimizer;
}

/* A graph that comes round again is the next step, unless gradients are being accumulated. */
static bool begins_step(const nt_graph_steps *graphs, const nt_steps *steps, uint64_t capture)
{
    if (!steps->has_framework || steps->source > NT_STEPS_BY_PYTORCH || steps->glob)
        return false;
    if (steps->source != NT_STEPS_BY_PYTORCH)
        return true;
    if (!nt_map_get(&graphs->replayed, capture))
        return false;
    work_done done = work_of_step(steps);
    return done.optimizer || !done.backward;
}

void nt_graph_steps_note_replay(nt_graph_steps *graphs, nt_steps *steps, uint64_t capture)
{
    catch_up(graphs, steps);
    if (begins_step(graphs, steps, capture)) {
        nt_steps_mark(steps, &(nt_step_mark){.kind = NT_NEXT_STEP});
        catch_up(graphs, steps);
        graphs->begun_by_replay = true;
    }
    nt_map_add(&graphs->replayed, capture);
}
