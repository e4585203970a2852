/* `nantrace diff`: where two runs part. */
#include "reports/diff/diff.h"

#include "cli/options.h"
#include "cli/output.h"
#include "cli/trace.h"

#define DEFAULT_FACTOR 2
#define EXIT_PARTED    1

static const char help[] =
    "Usage: nantrace diff A B [OPTION]...\n"
    "Compares the traces in two folders, op by op and step by step, and shows where their ranges\n"
    "first part and how that grows. The runs may differ in precision. It needs no GPU.\n"
    "\n"
    "      --factor X           ranges part when one is X times the other; 2 by default\n"
    "      --format text|json   text by default\n"
    "  -h, --help               show this help\n"
    "\n"
    "Exit status: 0 if the runs are alike; 1 if not; 2 if they cannot be read or compared.\n";

enum {
    OPTION_FACTOR = FIRST_LONG_OPTION,
    OPTION_FORMAT,
};

static const struct option options[] = {
    {"factor", required_argument, NULL, OPTION_FACTOR},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct request {
    char **folders;
    double factor;
    bool as_json;
};

static double parse_factor(const char *text)
{
    char *rest;
    double factor = strtod(text, &rest);
    if (*rest || !isfinite(factor) || factor < 1)
        usage_error(&diff_command, "--factor takes a number from 1 up, such as 1.5, not '%s'",
                    text);
    return factor;
}

static struct request parse_request(int argc, char **argv)
{
    static const struct syntax syntax = {&diff_command, ":h", options};

    struct request request = {.factor = DEFAULT_FACTOR};
    for (int option; (option = next_option(&syntax, argc, argv)) != -1;) {
        switch (option) {
        case OPTION_FACTOR:
            request.factor = parse_factor(optarg);
            break;
        case OPTION_FORMAT:
            request.as_json = strcmp(optarg, "json") == 0;
            if (!request.as_json && strcmp(optarg, "text") != 0)
                usage_error(&diff_command, "there is no format '%s'; use text or json", optarg);
            break;
        }
    }
    if (argc - optind != NT_RUNS)
        usage_error(&diff_command, "name the folders of two traces, as in `nantrace diff old new`");
    request.folders = argv + optind;
    return request;
}

static int diff_main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    nt_diff diff = {.factor = request.factor};
    nt_error error;
    bool read = true;
    for (int run = 0; read && run < NT_RUNS; run++)
        read = (diff.reports[run] = read_trace(request.folders[run], &error)) != NULL;

    int status = EXIT_TROUBLE;
    if (read && nt_diff_compare(&diff, &error)) {
        (request.as_json ? nt_render_diff_json : nt_render_diff_text)(&diff, stdout);
        if (finish_stdout() == EXIT_SUCCESS)
            status = nt_diff_is_alike(&diff) ? EXIT_SUCCESS : EXIT_PARTED;
    } else {
        say("%s", error.message);
    }
    nt_diff_free(&diff);
    for (int run = 0; run < NT_RUNS; run++)
        nt_report_close(diff.reports[run]);
    return status;
}

const struct command diff_command = {"diff", "show where two runs part", help, diff_main};
