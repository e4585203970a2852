/* `nantrace run`: starts a program under the tracer, and follows its trace. */
#include "cli/criteria.h"
#include "cli/fail_on.h"
#include "cli/options.h"
#include "cli/run/traced.h"
#include "cli/shim.h"
#include "reports/reports.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

static const char help[] =
    "Usage: nantrace run [OPTION]... [--] CMD [ARGUMENT]...\n"
    "Runs CMD, checks the ops of it and its children, and tells of a fault on stderr.\n"
    "\n"
    "  -o, --output DIR         the trace's folder, by default " DEFAULT_TRACE_FOLDER ";\n"
    "                           an earlier trace there is moved aside\n"
    "      --mode full|watch    check every op (the default); or only the loss, gradients,\n"
    "                           weights and results, and every op for a while after trouble\n"
    "      --steps A:B          check these steps in full and record them op by op; both are\n"
    "                           included, either may be left out, and the trainer's numbers do\n"
    "      --step-on GLOB       begin a step at each kernel or call whose name matches\n"
    "      --first-step N       the program's own number for its first step, as on resuming;\n"
    "                           that of Trainer, Lightning or DeepSpeed is found without it\n"
    "      --no-pytorch         stay out of Python, and check only CUDA calls\n"
    "      --cupti              count launches with CUPTI too, and list those that no hook saw\n"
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
    OPTION_CUPTI,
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
    {"cupti", no_argument, NULL, OPTION_CUPTI},
    {"stop", no_argument, NULL, OPTION_STOP},
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE},
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
    {"min-headroom", required_argument, NULL, OPTION_MIN_HEADROOM},
    {"max-abs", required_argument, NULL, OPTION_MAX_ABS},
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct request {
    char **command;
    const char *folder;
    const char *mode;
    const char *steps;
    const char *step_on;
    const char *first_step;
    bool no_pytorch;
    bool cupti;
    bool stop;
    int status_on_fault; /* 0 to keep the program's own */
    nt_criteria *criteria;
    unsigned fail_on;
};

static void check_mode(const char *mode)
{
    if (strcmp(mode, "full") != 0 && strcmp(mode, "watch") != 0)
        usage_error(&run_command, "there is no mode '%s'; use full or watch", mode);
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
            request.mode = optarg;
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
        case OPTION_CUPTI:
            request.cupti = true;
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

static void pass_options_to_tracer(const struct request *request)
{
    if (request->mode)
        setenv("NANTRACE_MODE", request->mode, true);
    if (request->steps)
        setenv("NANTRACE_STEPS", request->steps, true);
    if (request->step_on)
        setenv("NANTRACE_STEP_ON", request->step_on, true);
    if (request->first_step)
        setenv("NANTRACE_FIRST_STEP", request->first_step, true);
    if (request->no_pytorch)
        setenv("NANTRACE_PYTORCH", "0", true);
    if (request->cupti)
        setenv("NANTRACE_CUPTI", "1", true);
}

static void tell_news(nt_report *report)
{
    nt_render_new_forecasts(report, stderr);
    for (const nt_finding *finding; (finding = nt_report_next_alert(report));)
        nt_render_alert(report, finding, stderr);
    fflush(stderr);
}

/* Returns whether there was a fault. */
static bool follow(struct traced *run, const struct request *request)
{
    if (run->report)
        nt_report_judge_by(run->report, request->criteria);
    bool faulted = false;
    while (!run->child.ended) {
        faulted |= traced_follow(run);
        if (run->report)
            tell_news(run->report);
        if (faulted && request->stop)
            traced_stop(run);
    }
    return faulted;
}

static int run_main(int argc, char **argv)
{
    /* A line is then one write, which the program's own output cannot split. */
    setvbuf(stderr, NULL, _IOLBF, BUFSIZ);

    static struct request request; /* what these hold, the folder's lock above all, lasts */
    static struct traced run;
    request = parse_request(argc, argv);
    if (!shim_preload())
        return EXIT_TROUBLE;
    pass_options_to_tracer(&request);
    run.job = job_find(request.command);
    child_hold_signals(&run.child);
    int failure = traced_start(&run, request.command, request.folder, request.stop);
    if (failure != 0)
        return failure;

    bool faulted = follow(&run, &request);
    traced_record_exit(&run);
    child_allow_interrupt(&run.child);
    traced_finish(&run);
    faulted |= !run.joined && report_fails(run.report, request.fail_on);
    if (run.report)
        nt_render_summary(run.report, stderr);
    nt_report_close(run.report);

    int status = run.child.status;
    if (faulted && request.status_on_fault != 0 && (run.stopped || status == 0))
        return request.status_on_fault;
    return WIFSIGNALED(status) ? die_of_signal(WTERMSIG(status)) : WEXITSTATUS(status);
}

const struct command run_command = {"run", "trace a program, and tell of its first fault", help,
                                    run_main};
