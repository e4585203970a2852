/* `nantrace replay`: a recorded step, op by op. */
#include "cli/options.h"
#include "cli/output.h"
#include "cli/trace.h"

#include <string.h>

static const char help[] =
    "Usage: nantrace replay [DIR] [OPTION]...\n"
    "Shows a step of the trace in DIR, by default " DEFAULT_TRACE_FOLDER
    ", op by op. It needs no GPU.\n"
    "\n"
    "      --step N|setup   the step, counted from 0, or what ran before step 0;\n"
    "                       by default the step of the first finding, else the first step\n"
    "      --module GLOB    only the ops of the modules that match\n"
    "  -h, --help           show this help\n"
    "\n"
    "`nantrace run --steps A:B` records steps that would not be recorded otherwise.\n"
    "Exit status: 0; 2 if the trace cannot be read or does not hold that step.\n";

enum {
    OPTION_STEP = FIRST_LONG_OPTION,
    OPTION_MODULE,
};

static const struct option options[] = {
    {"step", required_argument, NULL, OPTION_STEP},
    {"module", required_argument, NULL, OPTION_MODULE},
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct request {
    const char *folder;
    int64_t step;
    const char *module;
};

static int64_t parse_step(const char *text)
{
    if (strcmp(text, "setup") == 0)
        return NT_SETUP_STEP;

    const char *rest = text;
    int64_t step;
    if (!read_number(&rest, &step) || *rest != '\0')
        usage_error(&replay_command, "--step takes a number from 0 up, or 'setup', not '%s'", text);
    return step;
}

static struct request parse_request(int argc, char **argv)
{
    static const struct syntax syntax = {&replay_command, ":h", options};

    struct request request = {.step = NT_DEFAULT_STEP};
    for (int option; (option = next_option(&syntax, argc, argv)) != -1;) {
        switch (option) {
        case OPTION_STEP:
            request.step = parse_step(optarg);
            break;
        case OPTION_MODULE:
            request.module = optarg;
            break;
        }
    }
    request.folder = parse_trace_folder(&replay_command, argc, argv);
    return request;
}

static int replay_main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    nt_error error;
    nt_report *report = read_trace(request.folder, &error);
    if (!report) {
        say("%s", error.message);
        return EXIT_TROUBLE;
    }

    bool shown = nt_render_step(report, request.step, request.module, stdout, &error);
    nt_report_close(report);
    if (!shown) {
        say("%s", error.message);
        return EXIT_TROUBLE;
    }
    return finish_stdout();
}

const struct command replay_command = {"replay", "show a recorded step, op by op", help,
                                       replay_main};
