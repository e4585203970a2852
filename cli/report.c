/* `nantrace report`: the findings of a trace. */
#include "cli/criteria.h"
#include "cli/fail_on.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/trace.h"

#include <stdlib.h>

static const char help[] =
    "Usage: nantrace report [DIR] [OPTION]...\n"
    "Reports the findings of the trace in DIR, by default " DEFAULT_TRACE_FOLDER
    ". It needs no GPU.\n"
    "\n"
    "      --format text|json|html|junit|markdown|github|headroom|suppressions\n"
    "                           text by default; html is one page with charts; junit, markdown "
    "and\n"
    "                           github are for CI; headroom lists every module and site;\n"
    "                           suppressions writes an entry for each finding\n"
    "  -o, --output FILE        write to FILE, not to stdout\n"
    "      --error-exitcode N   exit with N if there is a fault\n" FAIL_ON_HELP CRITERIA_HELP
    "      --as FORMAT          also list what would not fit fp16, fp8e4m3 or fp8e5m2\n"
    "  -h, --help               show this help\n"
    "\n"
    "Exit status: 0, or N on a fault; 2 if the trace cannot be read or FILE cannot be written.\n";

enum {
    OPTION_FORMAT = FIRST_LONG_OPTION,
    OPTION_ERROR_EXITCODE,
    OPTION_FAIL_ON,
};

static const struct option options[] = {
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"output", required_argument, NULL, 'o'},
    {"error-exitcode", required_argument, NULL, OPTION_ERROR_EXITCODE},
    {"fail-on", required_argument, NULL, OPTION_FAIL_ON},
    {"suppressions", required_argument, NULL, OPTION_SUPPRESSIONS},
    {"min-headroom", required_argument, NULL, OPTION_MIN_HEADROOM},
    {"max-abs", required_argument, NULL, OPTION_MAX_ABS},
    {"as", required_argument, NULL, OPTION_AS},
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct request {
    const char *folder;
    const char *file;
    const nt_renderer *renderer;
    int status_on_fault;
    nt_criteria *criteria;
    unsigned fail_on;
};

static _Noreturn void refuse_format(const char *name)
{
    char *choices = formatted("%s", nt_renderers[0].name);
    for (const nt_renderer *renderer = nt_renderers + 1; renderer->name; renderer++) {
        char *longer =
            formatted("%s%s%s", choices, renderer[1].name ? ", " : " or ", renderer->name);
        free(choices);
        choices = longer;
    }
    usage_error(&report_command, "there is no format '%s'; use %s", name, choices);
}

static struct request parse_request(int argc, char **argv)
{
    static const struct syntax syntax = {&report_command, ":ho:", options};

    struct request request = {.renderer = &nt_renderers[0], .criteria = nt_criteria_new()};
    for (int option; (option = next_option(&syntax, argc, argv)) != -1;) {
        switch (option) {
        case OPTION_FORMAT:
            request.renderer = nt_renderer_named(optarg);
            if (!request.renderer)
                refuse_format(optarg);
            break;
        case 'o':
            request.file = optarg;
            break;
        case OPTION_ERROR_EXITCODE:
            request.status_on_fault = parse_exit_code(&report_command, optarg);
            break;
        case OPTION_FAIL_ON:
            request.fail_on |= parse_fail_on(&report_command, optarg);
            break;
        default:
            take_criterion(&report_command, option, request.criteria);
        }
    }
    if (request.fail_on && request.status_on_fault == 0)
        request.status_on_fault = EXIT_FAILURE;
    request.folder = parse_trace_folder(&report_command, argc, argv);
    return request;
}

static bool write_report(nt_report *report, const struct request *request)
{
    struct output output;
    if (!output_open(&output, request->file))
        return false;
    request->renderer->render(report, output.stream);
    return output_close(&output);
}

static int report_main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    nt_error error;
    nt_report *report = read_trace_by(request.criteria, request.folder, &error);
    if (!report) {
        say("%s", error.message);
        nt_criteria_free(request.criteria);
        return EXIT_TROUBLE;
    }

    nt_report_fail_on(report, request.fail_on);
    int status = report_fails(report, request.fail_on) ? request.status_on_fault : EXIT_SUCCESS;
    if (!write_report(report, &request))
        status = EXIT_TROUBLE;
    nt_report_close(report);
    nt_criteria_free(request.criteria);
    return status;
}

const struct command report_command = {"report", "give a trace's findings, for people or for CI",
                                       help, report_main};
