/* Carries out a plan once, and says what came of it. */
#include "cli/bisect/attempt.h"

#include "cli/run/traced.h"
#include "cli/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

enum {
    PROGRESS_SECONDS = 10,
    GRACE_STEPS = 64, /* after the expected one: a loss scale takes some to collapse */
};

static void show_progress(int64_t step, const struct plan *plan, double seconds)
{
    if (step == NO_STEP)
        say("no step has ended after %.0f s", seconds);
    else if (plan->expected == NO_STEP)
        say("at step %" PRId64 " after %.0f s, with no fault", step, seconds);
    else
        say("at step %" PRId64 " of %" PRId64 " after %.0f s", step, plan->expected, seconds);
}

/* Returns whether time ran out. */
static bool follow(struct traced *run, const struct job *job, const struct plan *plan)
{
    double started = monotonic_seconds();
    double shown = started;
    while (!run->child.ended) {
        bool faulted = traced_follow(run);
        int64_t step = run->report ? nt_report_progress(run->report) : NO_STEP;
        bool is_past =
            !job->any_step && plan->expected != NO_STEP && step > plan->expected + GRACE_STEPS;
        double now = monotonic_seconds();
        if (faulted || is_past || now > job->deadline) {
            traced_stop(run);
            return run->stopped && !faulted && !is_past;
        }
        if (now - shown >= PROGRESS_SECONDS) {
            show_progress(step, plan, now - started);
            shown = now;
        }
    }
    return false;
}

static char *how_it_ended(int status)
{
    if (!WIFSIGNALED(status))
        return formatted("the program exited with status %d", WEXITSTATUS(status));
    return formatted("the program was ended by signal %d (%s)%s", WTERMSIG(status),
                     strsignal(WTERMSIG(status)),
                     WTERMSIG(status) == SIGKILL ? ", perhaps for want of memory" : "");
}

/* NULL if a run that shows no failure has passed. */
static char *why_untested(const struct traced *run, bool timed_out)
{
    if (nt_report_ran_out_of_memory(run->report))
        return formatted("the program ran out of memory");
    if (timed_out)
        return formatted("--timeout ran out after %" PRId64 " steps with no fault",
                         nt_report_progress(run->report) + 1);
    if (!run->stopped && run->child.status != 0)
        return how_it_ended(run->child.status);
    if (nt_report_verdict(run->report) == NT_UNOBSERVED)
        return formatted("nothing was checked");
    if (nt_report_may_hide_faults(run->report))
        return formatted("a fault may lie in what the trace lacks");
    return NULL;
}

static struct attempt judge(const struct traced *run, bool timed_out)
{
    struct attempt attempt = {.outcome = UNTESTED, .folder = run->folder.name};
    if (!run->report) {
        attempt.why = formatted("the trace cannot be read");
        return attempt;
    }
    bool is_excused =
        nt_report_verdict(run->report) == NT_CRASH && nt_report_ran_out_of_memory(run->report);
    if (!is_excused && nt_report_lead(run->report, &attempt.lead)) {
        attempt.outcome = FAILED;
        attempt.lead.op = formatted("%s", attempt.lead.op);
    } else if (!(attempt.why = why_untested(run, timed_out))) {
        attempt.outcome = PASSED;
    }
    return attempt;
}

static struct attempt run_command_line(const struct job *job, const struct plan *plan,
                                       char *const *command, const char *folder)
{
    struct traced run = {.child = *job->signals};
    if (traced_start(&run, command, folder, true) != 0)
        return (struct attempt){.outcome = UNTESTED, .why = formatted("the program did not start")};

    bool timed_out = follow(&run, job, plan);
    traced_record_exit(&run);
    child_stop(&run.child); /* what it left behind would disturb the next run */
    if (run.child.interruption) {
        say("interrupted; the trace so far is in %s", run.folder.name);
        exit(die_of_signal(run.child.interruption));
    }
    traced_finish(&run);
    struct attempt attempt = judge(&run, timed_out);
    nt_report_close(run.report);
    return attempt;
}

struct attempt attempt_run(const struct job *job, const struct plan *plan, const char *folder)
{
    plan_pass_on(plan);
    if (!plan->checkpoint)
        return run_command_line(job, plan, job->command, folder);

    char *script = resume_script(job->resume);
    char *const command[] = {"/bin/sh", "-c", script, "sh", plan->checkpoint->path, NULL};
    struct attempt attempt = run_command_line(job, plan, command, folder);
    free(script);
    return attempt;
}
