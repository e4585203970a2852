/* `nantrace run`: starts a program under the tracer, and follows its trace. */
#include "cli/criteria.h"
#include "cli/fail_on.h"
#include "cli/options.h"
#include "cli/run/child.h"
#include "cli/run/folder.h"
#include "cli/run/hint.h"
#include "cli/run/log.h"
#include "cli/run/program.h"
#include "cli/shim.h"
#include "reports/reports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const char help[] =
    "Usage: nantrace run [OPTION]... [--] CMD [ARGUMENT]...\n"
    "Runs CMD, checks the ops of it and its children, and tells of a fault on stderr.\n"
    "\n"
    "  -o, --output DIR         the trace's folder, by default " DEFAULT_TRACE_FOLDER ";\n"
    "                           an earlier trace there is moved aside\n"
    "      --mode full          check every op (the default)\n"
    "      --steps A:B          also record these steps op by op, for `nantrace replay`;\n"
    "                           both are included, and either may be left out\n"
    "      --step-on GLOB       begin a step at each kernel or call whose name matches\n"
    "      --first-step N       the program's own number for its first step, as on resuming;\n"
    "                           that of Trainer, Lightning or DeepSpeed is found without it\n"
    "      --no-pytorch         stay out of Python, and check only CUDA calls\n"
    "      --stop               end CMD and its descendants at the first fault\n"
    "      --error-exitcode N   exit with N on a fault, if CMD succeeded or was "
    "stopped\n" FAIL_ON_HELP CRITERIA_HELP "  -h, --help               show this help\n"
    "\n"
    "Exit status: CMD's status or signal; on a fault, N, or 1 under --stop alone;\n"
    "127 if there is no CMD; 126 if it cannot run; 2 if the trace cannot be written.\n";

enum {
    OPTION_MODE = FIRST_LONG_OPTION,
    OPTION_STEPS,
    OPTION_STEP_ON,
    OPTION_FIRST_STEP,
    OPTION_NO_PYTORCH,
    OPTION_STOP,
    OPTION_ERROR_EXITCODE,
    OPTION_FAIL_ON,
};

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"mode", required_argument, NULL, OPTION_MODE},
    {"steps", required_argument, NULL, OPTION_STEPS},
    {"step-on", required_argument, NULL, OPTION_STEP_ON},
    {"first-step", required_argument, NULL, OPTION_FIRST_STEP},
    {"no-pytorch", no_argument, NULL, OPTION_NO_PYTORCH},
    {"stop", no_argument, NULL, OPTION_STOP},
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE},
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
    {"min-headroom", required_argument, NULL, OPTION_MIN_HEADROOM},
    {"max-abs", required_argument, NULL, OPTION_MAX_ABS},
    {"help", no_argument, NULL, 'h'},
    {0},
};

enum {
    POLL_MILLISECONDS = 50
};

struct request {
    char **command;
    const char *folder;
    const char *steps;
    const char *step_on;
    const char *first_step;
    bool no_pytorch;
    bool stop;
    int status_on_fault; /* 0 to keep the program's own */
    nt_criteria *criteria;
    unsigned fail_on;
};

struct run {
    struct request request;
    char *program; /* the file that the command names */
    struct trace_folder folder;
    struct child child;
    nt_report *report; /* NULL once the trace has proved unreadable */
    bool faulted;
    bool stopped;
};

static void check_mode(const char *mode)
{
    if (strcmp(mode, "watch") == 0)
        usage_error(&run_command, "--mode watch is not available in this version; use full");
    if (strcmp(mode, "full") != 0)
        usage_error(&run_command, "there is no mode '%s'; use full", mode);
}

static void check_steps(const char *text)
{
    const char *rest = text;
    int64_t first = 0;
    int64_t last = INT64_MAX;
    read_number(&rest, &first);
    bool has_colon = *rest == ':';
    if (has_colon) {
        rest++;
        read_number(&rest, &last);
    }
    if (!has_colon || *rest != '\0')
        usage_error(&run_command, "--steps takes a range such as 10:12, 7:7, 100: or :5, not '%s'",
                    text);
    if (first > last)
        usage_error(&run_command, "--steps %s ends before it begins", text);
}

static void check_first_step(const char *text)
{
    const char *rest = text;
    int64_t number = 0;
    if (!read_number(&rest, &number) || *rest != '\0')
        usage_error(&run_command, "--first-step takes a whole number such as 40000, not '%s'",
                    text);
}

static struct request parse_request(int argc, char **argv)
{
    static const struct syntax syntax = {&run_command, "+:ho:", options};

    struct request request = {.folder = DEFAULT_TRACE_FOLDER, .criteria = nt_criteria_new()};
    for (int option; (option = next_option(&syntax, argc, argv)) != -1;) {
        switch (option) {
        case 'o':
            request.folder = optarg;
            break;
        case OPTION_MODE:
            check_mode(optarg);
            break;
        case OPTION_STEPS:
            check_steps(optarg);
            request.steps = optarg;
            break;
        case OPTION_STEP_ON:
            request.step_on = optarg;
            break;
        case OPTION_FIRST_STEP:
            check_first_step(optarg);
            request.first_step = optarg;
            break;
        case OPTION_NO_PYTORCH:
            request.no_pytorch = true;
            break;
        case OPTION_STOP:
            request.stop = true;
            break;
        case OPTION_ERROR_EXITCODE:
            request.status_on_fault = parse_exit_code(&run_command, optarg);
            break;
        case OPTION_FAIL_ON:
            request.fail_on |= parse_fail_on(&run_command, optarg);
            break;
        default:
            take_criterion(&run_command, option, request.criteria);
        }
    }
    if (optind == argc)
        usage_error(&run_command, "run needs a command, as in `nantrace run -- python train.py`");
    if ((request.stop || request.fail_on) && request.status_on_fault == 0)
        request.status_on_fault = EXIT_FAILURE;
    request.command = argv + optind;
    return request;
}

static void pass_options_to_tracer(const struct run *run)
{
    setenv("NANTRACE_DIR", run->folder.absolute_path, true);
    if (run->request.steps)
        setenv("NANTRACE_STEPS", run->request.steps, true);
    if (run->request.step_on)
        setenv("NANTRACE_STEP_ON", run->request.step_on, true);
    if (run->request.first_step)
        setenv("NANTRACE_FIRST_STEP", run->request.first_step, true);
    if (run->request.no_pytorch)
        setenv("NANTRACE_PYTORCH", "0", true);
}

/* Returns 0 once the program runs, or else the exit status. */
static int start(struct run *run)
{
    char **command = run->request.command;
    run->program = program_find(command[0]);
    if (!run->program)
        return program_refuse(command[0], NULL, errno);
    if (!shim_preload())
        return EXIT_TROUBLE;

    child_hold_signals(&run->child);
    if (!trace_folder_claim(&run->folder, run->request.folder))
        return EXIT_TROUBLE;
    if (!log_start(run->folder.log, command)) {
        say("cannot write a trace in %s: %s. Give -o another folder", run->folder.name,
            strerror(errno));
        trace_folder_abandon(&run->folder);
        return EXIT_TROUBLE;
    }

    pass_options_to_tracer(run);
    int error = child_start(&run->child, run->program, command, run->request.stop);
    if (error == 0)
        return 0;
    int status = program_refuse(command[0], run->program, error);
    trace_folder_abandon(&run->folder);
    return status;
}

/* Trouble with the trace must not end the program. */
static void stop_following(struct run *run, const nt_error *error)
{
    say("cannot follow the trace: %s", error->message);
    if (run->report)
        nt_report_close(run->report);
    run->report = NULL;
}

static void tell_new_faults(struct run *run)
{
    nt_error error;
    if (run->report && !nt_report_poll(run->report, &error))
        stop_following(run, &error);
    if (!run->report)
        return;

    nt_render_new_forecasts(run->report, stderr);
    for (const nt_finding *finding; (finding = nt_report_next_alert(run->report));)
        nt_render_alert(run->report, finding, stderr);
    fflush(stderr);
    run->faulted |= nt_report_verdict(run->report) == NT_FAULT;
}

static void follow(struct run *run)
{
    nt_error error;
    run->report = nt_report_open(run->folder.name, &error);
    if (run->report)
        nt_report_judge_by(run->report, run->request.criteria);
    else
        stop_following(run, &error);

    while (!run->child.ended) {
        child_wait(&run->child, POLL_MILLISECONDS);
        tell_new_faults(run);
        if (run->faulted && run->request.stop) {
            run->stopped = !run->child.ended;
            child_stop(&run->child);
        }
    }
}

static void record_exit(const struct run *run)
{
    bool unobserved = run->report && nt_report_verdict(run->report) == NT_UNOBSERVED;
    const char *hint =
        unobserved ? why_unobserved(run->program, run->request.command, run->child.status) : NULL;
    if (!log_exit(run->folder.log, run->child.status, run->stopped, hint))
        say("cannot record how the program ended in %s: %s", run->folder.name, strerror(errno));
}

static void summarize(struct run *run)
{
    nt_error error;
    if (run->report && !nt_report_finish(run->report, &error))
        stop_following(run, &error);
    run->faulted |= report_fails(run->report, run->request.fail_on);
    if (!run->report)
        return;

    if (!nt_report_save_symbols(run->report, &error))
        say("%s", error.message);
    nt_render_summary(run->report, stderr);
    nt_report_close(run->report);
}

static int run_main(int argc, char **argv)
{
    /* A line is then one write, which the program's own output cannot split. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

    static struct run run; /* what it holds, the folder's lock above all, lasts until we exit */
    run.request = parse_request(argc, argv);
    int failure = start(&run);
    if (failure != 0)
        return failure;

    follow(&run);
    record_exit(&run);
    child_allow_interrupt(&run.child);
    summarize(&run);

    int status = run.child.status;
    if (run.faulted && run.request.status_on_fault != 0 && (run.stopped || status == 0))
        return run.request.status_on_fault;
    return WIFSIGNALED(status) ? die_of_signal(WTERMSIG(status)) : WEXITSTATUS(status);
}

const struct command run_command = {"run", "trace a program, and tell of its first fault", help,
                                    run_main};
