/* The gaps that a crash, a failed GPU or a failed disk leaves in a trace. */
#include <inttypes.h>
#include <signal.h>

#include "reports/render/phrases.h"
#include "reports/report.h"

static nt_phrase say_op_and_way_to_it(const nt_op *op)
{
    nt_moment moment = nt_op_moment(op);
    nt_phrase step = moment.phase == NT_SETUP ? nt_say("setup") : nt_say("%" PRId64, moment.step);
    return nt_say("%s at %s; `nantrace replay --step %s` shows what led to it",
                  nt_say_site(op->site).text, nt_say_moment(moment).text, step.text);
}

static void find_crash(nt_report *report, const nt_process *process)
{
    const nt_halt *crash = &process->crash;
    if (!crash->signal)
        return;
    nt_phrase what =
        nt_say("rank %" PRIu64 " died of signal %" PRIu64, process->rank, crash->signal);
    if (crash->signal < NSIG)
        nt_add(&what, " ", "(%s)", strsignal((int)crash->signal));
    if (crash->op)
        nt_add(&what, " after ", "%s", say_op_and_way_to_it(crash->op).text);
    nt_report_add_gap(report, true, what);
}

static void find_first_loss(nt_report *report, const nt_process *process)
{
    if (process->first_loss.op)
        nt_report_add_gap(report, true,
                          nt_say("the first op whose checks were lost is %s",
                                 say_op_and_way_to_it(process->first_loss.op).text));
}

static void find_lost_file(nt_report *report, const nt_lost_file *loss)
{
    const char *why = loss->error ? strerror(loss->error) : "writing stalled";
    nt_report_add_gap(report, true,
                      nt_say("%s could not be written to its end (%s) and lacks %s; choose another "
                             "folder with -o or NANTRACE_DIR",
                             lbasename(loss->file), why,
                             nt_say_counted(nt_trace_ops_lost(report->trace, loss), "op").text));
}

static bool vanished_early(const nt_trace_file *file)
{
    return file->vanished && !(file->process && file->process->ended);
}

void nt_report_find_mishaps(nt_report *report)
{
    const nt_trace *trace = report->trace;
    for (size_t i = 0; i < trace->losses.count; i++)
        find_lost_file(report, &trace->losses.items[i]);
    for (size_t i = 0; i < trace->files.count; i++) {
        if (vanished_early(trace->files.items[i]))
            nt_report_add_gap(report, true,
                              nt_say("the trace in %s was removed while the program ran, so what "
                                     "came after is unknown",
                                     trace->folder));
    }
    for (size_t i = 0; i < trace->processes.count; i++) {
        find_crash(report, trace->processes.items[i]);
        find_first_loss(report, trace->processes.items[i]);
    }
}
