/* Steps that were skipped: routine for a loss scaler, unless no scale cures them. */
#include <inttypes.h>

#include "reports/replay/symptoms.h"

#define HOPELESS_RUN    5  /* skips in a row, if a lower scale cannot help or is not tried */
#define LONGEST_DESCENT 40 /* scalers start at 2^32 at most, and halve it at each skip or two */
#define WARNING_WEIGHT  100

/* The skips that one site's values were behind. */
typedef struct {
    const nt_way *way; /* the first by which they reached a gradient */
    bool curable, convicted;
    uint64_t count;
    int64_t first, last; /* the latest unbroken run */
    double first_scale, last_scale;
} culprit;

/* One process's. It exists once a gradient was not finite or a step was skipped. */
typedef struct {
    nt_map culprits;        /* by their origin's site */
    nt_map culprits_of_way; /* the same, by a way's id */
    nt_integers new_ways;   /* since the last step ended */
    uint64_t skipped, harmless;
    int64_t last_update;
    double highest_scale;
} scaling;

static scaling *scaling_of(const nt_findings *findings, const nt_process *process)
{
    return nt_map_get(&findings->scalings, (uintptr_t)process);
}

static scaling *start_scaling(nt_findings *findings, const nt_process *process)
{
    scaling *state = scaling_of(findings, process);
    if (!state) {
        state = XCNEW(scaling);
        state->last_update = -1;
        nt_map_put(&findings->scalings, (uintptr_t)process, state);
    }
    return state;
}

bool nt_has_bad_gradients(const nt_findings *findings, const nt_process *process)
{
    return scaling_of(findings, process) != NULL;
}

void nt_skips_note_gradient(nt_findings *findings, nt_way *way)
{
    scaling *state = start_scaling(findings, way->op->process);
    NT_APPEND(state->new_ways, way->id);
    const nt_lineage *value = nt_way_weightiest(way);
    if (!value)
        return;
    uint64_t key = value->origin.op->site->key;
    culprit *known = nt_map_get(&state->culprits, key);
    bool curable = nt_scale_may_cure(&value->origin);
    if (!known) {
        known = XNEW(culprit);
        *known = (culprit){.way = way, .curable = curable, .last = INT64_MIN};
        nt_map_put(&state->culprits, key, known);
    } else if (known->curable && !curable) {
        *known = (culprit){.way = way, .last = INT64_MIN};
    }
    nt_map_put(&state->culprits_of_way, way->id, known);
}

static nt_phrase say_skips(const culprit *blamed, bool lasting)
{
    nt_phrase phrase = {""};
    if (lasting)
        phrase = nt_say("every step from %" PRId64 " on was skipped", blamed->first);
    else
        phrase = nt_say("%s skipped for it, which no loss scale prevents",
                        nt_say_counted(blamed->count, "step").text);
    if (lasting && blamed->last_scale < blamed->first_scale)
        nt_add(&phrase, ", ", "and the loss scale fell from %s to %s in vain",
               nt_say_number(blamed->first_scale).text, nt_say_number(blamed->last_scale).text);
    return phrase;
}

static void convict(nt_findings *findings, culprit *blamed)
{
    const nt_lineage *value = nt_way_weightiest(blamed->way);
    if (findings->all_read)
        value = nt_trace_to_sender(findings, value);
    else if (nt_came_from_peer(value))
        return;
    blamed->convicted = true;
    nt_finding *finding = nt_add_fault(findings, blamed->way, value);
    if (finding->symptom != blamed->way)
        return;
    nt_add(&finding->diagnosis.evidence, "; ", "%s", say_skips(blamed, true).text);
    finding->since_step = blamed->first;
}

static void warn(nt_findings *findings, const culprit *blamed)
{
    const nt_lineage *value = nt_way_weightiest(blamed->way);
    if (nt_is_accounted_for(findings, value->origin.op))
        return;
    nt_finding *finding = nt_warn_of_value(findings, value, WARNING_WEIGHT);
    if (!finding)
        return;
    nt_add(&finding->diagnosis.evidence, "; ", "%s", say_skips(blamed, false).text);
    finding->symptom = blamed->way;
    finding->count = blamed->count;
    finding->last_step = blamed->last;
}

static void count_skip(culprit *blamed, const nt_step *step)
{
    if (blamed->last == step->step)
        return;
    if (blamed->last != step->step - 1) {
        blamed->first = step->step;
        blamed->first_scale = step->facts.loss_scale;
    }
    blamed->last = step->step;
    blamed->last_scale = step->facts.loss_scale;
    blamed->count++;
}

/* Counts the skip against these ways' sites, and keeps the one that is most to blame. */
static void blame_ways(nt_findings *findings, scaling *state, const nt_integers *ways,
                       const nt_step *step, culprit **worst)
{
    for (size_t i = 0; i < ways->count; i++) {
        culprit *blamed = nt_map_get(&state->culprits_of_way, ways->items[i]);
        if (!blamed)
            continue;
        if (!blamed->count && blamed->curable)
            nt_map_put(&findings->excused_sites,
                       nt_way_weightiest(blamed->way)->origin.op->site->key, findings);
        count_skip(blamed, step);
        if (!*worst || ((*worst)->curable && !blamed->curable))
            *worst = blamed;
    }
}

static bool has_bad_gradients(const scaling *state, const nt_step *step)
{
    for (size_t i = 0; i < step->ways.count; i++) {
        if (nt_map_get(&state->culprits_of_way, step->ways.items[i]))
            return true;
    }
    return state->new_ways.count > 0 || step->facts.found_inf;
}

static void take_skip(nt_findings *findings, scaling *state, const nt_step *step)
{
    culprit *worst = NULL;
    blame_ways(findings, state, &step->ways, step, &worst);
    blame_ways(findings, state, &state->new_ways, step, &worst);
    state->skipped++;
    state->harmless += !worst || worst->curable;

    state->highest_scale = fmax(state->highest_scale, step->facts.loss_scale);
    bool collapsed = step->facts.loss_scale <= 1 && state->highest_scale > 1;
    if (worst && collapsed && !worst->convicted)
        convict(findings, worst);
}

bool nt_skips_end_step(nt_findings *findings, const nt_process *process, const nt_step *step)
{
    scaling *state =
        step->facts.found_inf ? start_scaling(findings, process) : scaling_of(findings, process);
    if (!state)
        return false;
    bool skipped = nt_left_weights_alone(process, step) && has_bad_gradients(state, step);
    if (skipped)
        take_skip(findings, state, step);
    else if (step->updated)
        state->last_update = step->step;
    state->new_ways.count = 0;
    return skipped;
}

static bool is_hopeless(const scaling *state, const culprit *blamed)
{
    if (!blamed->count)
        return false;
    if (blamed->last_scale <= 1 && state->highest_scale > 1)
        return true;
    bool is_descending = blamed->curable && blamed->last_scale != blamed->first_scale;
    return blamed->last > state->last_update &&
           blamed->last - blamed->first + 1 >= (is_descending ? LONGEST_DESCENT : HOPELESS_RUN);
}

/* All ranks skip together, so the run's count is the greatest of theirs. */
void nt_skips_finish(nt_findings *findings, const nt_process *process)
{
    scaling *state = scaling_of(findings, process);
    if (!state)
        return;
    culprit *blamed;
    for (uint64_t key = 0; (blamed = nt_map_next(&state->culprits, &key));) {
        if (!blamed->convicted && is_hopeless(state, blamed))
            convict(findings, blamed);
        else if (!blamed->convicted && blamed->count && !blamed->curable)
            warn(findings, blamed);
        if (blamed->convicted && blamed->curable)
            state->harmless -= blamed->count < state->harmless ? blamed->count : state->harmless;
    }
    if (state->skipped > findings->skipped_steps ||
        (state->skipped == findings->skipped_steps && state->harmless < findings->harmless_skips)) {
        findings->skipped_steps = state->skipped;
        findings->harmless_skips = state->harmless;
    }
}

static void free_scaling(void *pointer)
{
    scaling *state = pointer;
    nt_map_clear(&state->culprits, free);
    nt_map_clear(&state->culprits_of_way, NULL);
    free(state->new_ways.items);
    free(state);
}

void nt_skips_forget(nt_findings *findings)
{
    nt_map_clear(&findings->scalings, free_scaling);
}
