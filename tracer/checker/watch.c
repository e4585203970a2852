#include "tracer/checker/watch.h"

#include "tracer/core/lock.h"
#include "tracer/core/tracer.h"

#define ALERT_STEPS 20  /* checked in full after an alarm: enough for a loss scale to collapse */
#define REST_STEPS  200 /* after those, before a known way may raise another */

enum {
    KNOWN_WAY = 1,
    NEW_WAY = 2
};

static const nt_settings *settings;
static atomic_bool is_on, has_roles;
static atomic_uint alarms;

/* Counts steps as the recorder will. Needs the lock. */
static struct progress {
    uint64_t index, alert_until, rest_until;
    bool begun, marked;
} progress;

void nt_watch_start(const nt_settings *given)
{
    settings = given;
    progress = (struct progress){0};
    is_on = false;
    alarms = 0;
}

static void heed_alarms(void)
{
    unsigned raised = atomic_exchange(&alarms, 0);
    bool is_due = (raised & NEW_WAY) || (raised && progress.index >= progress.rest_until);
    if (!is_due || progress.index < progress.alert_until)
        return;
    progress.alert_until = progress.index + ALERT_STEPS;
    progress.rest_until = progress.alert_until + REST_STEPS;
}

/* The first step is checked in full: it shows the roles, and which non-finite values are meant. */
static bool wants_full_checks(const nt_step_mark *mark)
{
    int64_t number =
        mark->numbered ? mark->number : (int64_t)(settings->first_number + progress.index);
    return progress.index == 0 || progress.index < progress.alert_until ||
           nt_settings_ask_for(settings, progress.index, &number) ||
           (number >= 0 && (uint64_t)number >= settings->full_from);
}

void nt_watch_begin_step(const nt_step_mark *mark)
{
    if (!settings->watches || settings->step_on[0])
        return;
    nt_lock();
    if (mark->marked || !progress.marked) {
        if (!progress.begun || mark->kind == NT_FIRST_STEP || mark->marked != progress.marked)
            progress = (struct progress){.begun = true, .marked = mark->marked};
        else if (mark->kind == NT_NEXT_STEP)
            progress.index++;
        heed_alarms();
        is_on = has_roles && !wants_full_checks(mark);
    }
    bool lacks_roles = progress.index > 0 && !has_roles;
    nt_unlock();

    if (lacks_roles)
        nt_tracer_warn("--mode watch found no loss or parameter to watch, so every op is checked; "
                       "declare them with nantrace.h");
}

bool nt_watch_is_on(void)
{
    return is_on;
}

/* PyTorch's gradients are named only once they are written, so they are watched when read. */
static bool may_show_symptom(const nt_operand *operand)
{
    if (operand->asserted || operand->read_back || operand->sampled)
        return true;
    return operand->role == NT_ROLE_GRADIENT || (operand->role && (operand->access & NT_WRITE));
}

bool nt_watch_admits(nt_op *op, const nt_operand *operand)
{
    if (operand->role && !has_roles)
        has_roles = true;
    if (!op->in_watched_step || may_show_symptom(operand))
        return true;
    op->unwatched = true;
    return false;
}

void nt_watch_raise_alarm(bool is_new_way)
{
    alarms |= is_new_way ? NEW_WAY : KNOWN_WAY;
}

void nt_watch_give_up_on_steps(void)
{
    if (settings->watches)
        nt_tracer_warn("--mode watch needs steps that are marked, so every op is checked; call "
                       "nantrace_step()");
}
