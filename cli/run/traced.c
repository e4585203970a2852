/* One run of a program under the tracer, with its trace followed as it grows. */
#include "cli/run/traced.h"

#include "cli/command.h"
#include "cli/run/hint.h"
#include "cli/run/log.h"
#include "cli/run/program.h"
#include "cli/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    POLL_MILLISECONDS = 50,
    MOST_LAST_POLLS = 200,
};

/* Trouble with the trace must not end the program. */
static void stop_following(struct traced *run, const nt_error *error)
{
    say("cannot follow the trace: %s", error->message);
    nt_report_close(run->report);
    run->report = NULL;
}

static bool claim_or_join(struct traced *run, const char *folder)
{
    if (!run->job.name)
        return trace_folder_claim(&run->folder, folder);
    enum share share = share_folder(&run->folder, folder, &run->job);
    run->joined = share == SHARE_JOINED;
    return share != SHARE_FAILED;
}

static bool open_folder(struct traced *run, const char *folder)
{
    if (!claim_or_join(run, folder))
        return false;
    if (run->joined || (log_start(run->folder.log, run->command) &&
                        (!run->job.name || share_announce(run->folder.log, &run->job))))
        return true;
    say("cannot write a trace in %s: %s. Give -o another folder", run->folder.name,
        strerror(errno));
    trace_folder_abandon(&run->folder);
    return false;
}

int traced_start(struct traced *run, char *const *command, const char *folder, bool stoppable)
{
    run->command = command;
    run->program = program_find(command[0]);
    if (!run->program)
        return program_refuse(command[0], NULL, errno);
    if (!open_folder(run, folder))
        return EXIT_TROUBLE;

    setenv("NANTRACE_DIR", run->folder.absolute_path, true);
    job_reach_other_hosts(command);
    int failure = child_start(&run->child, run->program, command, stoppable);
    if (failure != 0) {
        int status = program_refuse(command[0], run->program, failure);
        if (!run->job.name)
            trace_folder_abandon(&run->folder);
        return status;
    }
    if (run->joined)
        return 0;

    nt_error error;
    run->report = nt_report_open(run->folder.name, &error);
    if (!run->report)
        stop_following(run, &error);
    return 0;
}

bool traced_follow(struct traced *run)
{
    child_wait(&run->child, POLL_MILLISECONDS);
    nt_error error;
    if (run->report && !nt_report_poll(run->report, &error))
        stop_following(run, &error);
    return run->report && nt_report_verdict(run->report) == NT_FAULT;
}

void traced_stop(struct traced *run)
{
    run->stopped = !run->child.ended;
    child_stop(&run->child);
}

static void await_other_runs(struct traced *run)
{
    nt_error error;
    for (int polls = 0; polls < MOST_LAST_POLLS && run->report; polls++) {
        if (!nt_report_poll(run->report, &error))
            stop_following(run, &error);
        else if (nt_report_awaits_processes(run->report))
            usleep(POLL_MILLISECONDS * 1000);
        else
            return;
    }
}

void traced_record_exit(struct traced *run)
{
    if (run->joined)
        return;
    if (run->job.name && run->child.status == 0)
        await_other_runs(run);
    bool unobserved = run->report && nt_report_verdict(run->report) == NT_UNOBSERVED;
    const char *hint =
        unobserved ? why_unobserved(run->program, run->command, run->child.status) : NULL;
    if (!log_exit(run->folder.log, run->child.status, run->stopped, hint))
        say("cannot record how the program ended in %s: %s", run->folder.name, strerror(errno));
}

void traced_finish(struct traced *run)
{
    nt_error error;
    if (run->report && !nt_report_finish(run->report, &error))
        stop_following(run, &error);
    if (run->report && !nt_report_save_symbols(run->report, &error))
        say("%s", error.message);
}
