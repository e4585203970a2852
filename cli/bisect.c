/* `nantrace bisect`: runs a program as often as it takes to see where its failure began.
 * Each run has a folder inside the result's, and the one that tells most is moved up into that. */
#include "cli/bisect/attempt.h"
#include "cli/bisect/reproducer.h"
#include "cli/bisect/request.h"
#include "cli/command.h"
#include "cli/run/folder.h"
#include "cli/run/log.h"
#include "cli/shim.h"
#include "cli/text.h"
#include "cli/trace.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As `git bisect run` reads them. */
enum {
    EXIT_GOOD = 0,
    EXIT_BAD = 1,
    EXIT_CANNOT_TELL = 125,
};

struct search {
    struct bisect_request request;
    struct checkpoints checkpoints;
    struct child signals;
    struct job job;
    struct trace_folder folder;
    struct plan plan;
    int runs;
};

static bool aim_at_earlier_failure(struct search *search)
{
    const struct bisect_request *request = &search->request;
    if (request->checkpoints) {
        search->checkpoints = checkpoints_find(request->checkpoints);
        if (search->checkpoints.count == 0) {
            say("nothing with a step in its name matches --checkpoints '%s'", request->checkpoints);
            return false;
        }
    }
    nt_error error;
    nt_report *report = read_trace(request->from, &error);
    nt_lead lead;
    bool has_lead = report && nt_report_lead(report, &lead);
    if (has_lead) {
        say("%s failed at step %" PRId64, request->from, lead.step);
        plan_aim(&search->plan, &search->checkpoints, &lead);
    } else if (report) {
        say("%s shows no failure to look for; leave --from out to check a new run", request->from);
    } else {
        say("%s", error.message);
    }
    nt_report_close(report);
    return has_lead;
}

static bool prepare(struct search *search)
{
    const struct bisect_request *request = &search->request;
    search->job = (struct job){
        .command = request->command,
        .resume = request->resume,
        .deadline = request->timeout ? monotonic_seconds() + (double)request->timeout : INFINITY,
        .any_step = request->tries > 0,
        .signals = &search->signals,
    };
    search->plan = plan_from_nothing(request->lookback);
    if ((request->from && !aim_at_earlier_failure(search)) || !shim_preload())
        return false;
    child_hold_signals(&search->signals);
    return trace_folder_claim(&search->folder, request->folder);
}

static char *unused_run_folder(const struct search *search)
{
    for (int number = search->runs;; number++) {
        char *name = formatted("%s/run.%d", search->folder.name, number);
        if (access(name, F_OK) != 0)
            return name;
        free(name);
    }
}

static struct attempt run_once(struct search *search)
{
    char *words = plan_describe(&search->plan);
    say("run %d: %s", ++search->runs, words);
    free(words);

    char *folder = unused_run_folder(search);
    struct attempt attempt = attempt_run(&search->job, &search->plan, folder);
    free(folder);
    return attempt;
}

static struct attempt run_until_it_fails(struct search *search)
{
    struct attempt attempt = run_once(search);
    for (int64_t tried = 1; attempt.outcome == PASSED && tried < search->request.tries; tried++) {
        say("no failure in try %" PRId64 " of %" PRId64, tried, search->request.tries);
        attempt = run_once(search);
    }
    return attempt;
}

/* `failed` must be the last run, whose plan is then run again. */
static void dump(struct search *search, const struct attempt *failed)
{
    const char *result = search->folder.absolute_path;
    char *name = reproducer_request(&failed->lead, result, search->request.dump_limit);
    if (!name)
        return;
    say("once more, to save the inputs of %s", failed->lead.op);
    static struct attempt rerun;
    rerun = run_until_it_fails(search);
    reproducer_collect(result, name, failed, &rerun);
    free(name);
}

/* Makes that run's trace the result, and sums it up. */
static void present(struct search *search, const struct attempt *attempt)
{
    const char *folder = search->folder.name;
    if (!trace_folder_adopt(&search->folder, attempt->folder)) {
        say("cannot move the trace from %s to %s: %s", attempt->folder, folder, strerror(errno));
        return;
    }
    nt_error error;
    nt_report *report = read_trace(folder, &error);
    if (report)
        nt_render_summary(report, stderr);
    else
        say("%s", error.message);
    nt_report_close(report);
}

/* `last` is a later run that should have told more, or else the same one. */
static int conclude_bad(struct search *search, const struct attempt *failed,
                        const struct attempt *last)
{
    if (search->request.dump_limit && last == failed)
        dump(search, failed);
    else if (search->request.dump_limit)
        say("no reproducer: the origin was not seen");
    present(search, failed);
    const nt_lead *lead = &failed->lead;
    if (last->outcome == PASSED && search->plan.eager)
        say("the failure vanishes without torch.compile, so it comes of the compiled code");
    else if (last->outcome == PASSED)
        say("the failure did not come back in the last run; --tries N runs more often");
    else if (last->outcome == UNTESTED)
        say("the last run told nothing: %s", last->why);
    else if (lead->origin == NT_IN_OUTSIDE_DATA && search->plan.checkpoint)
        say("no op made the value: it is from the data, or from %s", search->plan.checkpoint->path);

    if (last != failed)
        say("bad: it fails by step %" PRId64 ", and its origin was not seen", lead->step);
    else if (lead->symptom_step > lead->step)
        say("bad: it begins at step %" PRId64 " in %s, and shows at step %" PRId64, lead->step,
            lead->op, lead->symptom_step);
    else
        say("bad: the first failing step is %" PRId64 ", in %s", lead->step, lead->op);
    return EXIT_BAD;
}

/* The result has no ops, so that `report` cannot call it clean. */
static int conclude_untested(struct search *search, const struct attempt *last, const char *why)
{
    if (!log_start(search->folder.log, search->request.command) ||
        !log_exit(search->folder.log, 0, false, why))
        say("cannot write to %s: %s", search->folder.name, strerror(errno));
    say("cannot tell: %s", why);
    if (last->folder)
        say("for what was seen: nantrace report %s", last->folder);
    return EXIT_CANNOT_TELL;
}

static int conclude_without_failure(struct search *search, const struct attempt *last)
{
    if (last->outcome == UNTESTED)
        return conclude_untested(search, last, last->why);
    if (!search->request.from) {
        present(search, last);
        say("good: no fault in %d %s", search->runs, search->runs == 1 ? "run" : "runs");
        return EXIT_GOOD;
    }
    char *why = formatted("the failure at step %" PRId64 " did not come back in %d %s; --tries N "
                          "runs more often, and to the end",
                          search->plan.expected, search->runs, search->runs == 1 ? "run" : "runs");
    int status = conclude_untested(search, last, why);
    free(why);
    return status;
}

static int bisect_main(int argc, char **argv)
{
    /* A line is then one write, which the program's own output cannot split. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

    static struct search search; /* what these hold lasts until we exit */
    static struct attempt failed, last;
    search.request = parse_bisect_request(argc, argv);
    if (!prepare(&search))
        return EXIT_CANNOT_TELL;

    last = run_until_it_fails(&search);
    if (last.outcome != FAILED)
        return conclude_without_failure(&search, &last);
    while (last.outcome == FAILED) {
        failed = last;
        if (!plan_refine(&search.plan, &search.checkpoints, &failed.lead))
            return conclude_bad(&search, &failed, &failed);
        last = run_until_it_fails(&search);
    }
    return conclude_bad(&search, &failed, &last);
}

const struct command bisect_command = {"bisect", "find the first failing step and its op, as in CI",
                                       bisect_help, bisect_main};
