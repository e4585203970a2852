/* Chooses each run: where it starts, what it checks in full, and when it gives up. */
#include "cli/bisect/plan.h"

#include "cli/text.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    LOOKBACK_GROWTH = 4
};

struct plan plan_from_nothing(int64_t lookback)
{
    return (struct plan){.full_from = NO_STEP, .expected = NO_STEP, .lookback = lookback};
}

static int64_t first_step_of(const struct plan *plan)
{
    return plan->checkpoint ? plan->checkpoint->step : plan->first_number;
}

static void look_back_from(struct plan *plan, const struct checkpoints *checkpoints, int64_t step)
{
    plan->checkpoint = checkpoint_before(checkpoints, step, 0);
    bool is_near_start = step - first_step_of(plan) <= plan->lookback;
    plan->full_from = is_near_start ? NO_STEP : step - plan->lookback;
}

void plan_aim(struct plan *plan, const struct checkpoints *checkpoints, const nt_lead *lead)
{
    plan->first_number = lead->first_number > 0 ? lead->first_number : 0;
    plan->expected = lead->symptom_step;
    look_back_from(plan, checkpoints, lead->step);
}

static bool look_further_back(struct plan *plan, const struct checkpoints *checkpoints,
                              int64_t step)
{
    if (plan->full_from == NO_STEP)
        return false;
    say("the origin lies at or before step %" PRId64 ", which was only watched", step);
    plan->lookback *= LOOKBACK_GROWTH;
    look_back_from(plan, checkpoints, step);
    return true;
}

/* Each retreat passes over twice as many checkpoints, so that all of them cost about two runs. */
static bool retreat(struct plan *plan, const struct checkpoints *checkpoints)
{
    if (!plan->checkpoint)
        return false;
    say("the value was there when the run began, so it may be from %s", plan->checkpoint->path);
    size_t skipped = ((size_t)1 << plan->retreats++) - 1;
    plan->checkpoint = checkpoint_before(checkpoints, plan->checkpoint->step, skipped);
    plan->full_from = NO_STEP;
    return true;
}

static bool go_eager(struct plan *plan)
{
    if (plan->eager)
        return false;
    say("the origin may lie in code that torch.compile made, whose ops cannot be seen");
    return plan->eager = true;
}

bool plan_refine(struct plan *plan, const struct checkpoints *checkpoints, const nt_lead *lead)
{
    plan->expected = lead->symptom_step;
    switch (lead->origin) {
    case NT_IN_WATCHED_STEP:
        return look_further_back(plan, checkpoints, lead->step);
    case NT_BEFORE_THE_RUN:
        return retreat(plan, checkpoints);
    case NT_IN_COMPILED_CODE:
        return go_eager(plan);
    default:
        return false;
    }
}

char *plan_describe(const struct plan *plan)
{
    char *steps = plan->full_from == NO_STEP ? formatted("%s", "")
                                             : formatted(" from step %" PRId64, plan->full_from);
    char *words = formatted("from %s, %schecking every op%s",
                            plan->checkpoint ? plan->checkpoint->path : "the start",
                            plan->eager ? "without torch.compile, " : "", steps);
    free(steps);
    return words;
}

static void set_number(const char *name, int64_t number)
{
    char *text = formatted("%" PRId64, number);
    setenv(name, text, true);
    free(text);
}

void plan_pass_on(const struct plan *plan)
{
    setenv("NANTRACE_MODE", plan->full_from == NO_STEP ? "full" : "watch", true);
    if (plan->full_from != NO_STEP)
        set_number("NANTRACE_FULL_FROM", plan->full_from);

    /* With no checkpoint and no earlier trace, the user's own setting stands. */
    static bool has_numbered;
    has_numbered |= first_step_of(plan) > 0;
    if (has_numbered)
        set_number("NANTRACE_FIRST_STEP", first_step_of(plan));

    if (plan->eager) {
        setenv("TORCH_COMPILE_DISABLE", "1", true);
        setenv("TORCHDYNAMO_DISABLE", "1", true);
    }
}
