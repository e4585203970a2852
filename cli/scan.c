/* `nantrace scan`: NaN, Inf and ranges in safetensors checkpoints. */
#include "cli/options.h"
#include "cli/output.h"
#include "cli/scan/checkpoint.h"

#include <unistd.h>

static const char help[] =
    "Usage: nantrace scan FILE... [OPTION]...\n"
    "Tells which tensors of safetensors checkpoints hold NaN or Inf, which would not fit fp16,\n"
    "and which checkpoint of a run is the last good one. A FILE may be a folder, or an index of\n"
    "shards. It needs no GPU and no Python.\n"
    "\n"
    "      --as FORMAT          the format to fit: fp16 (the default), bf16, fp32, fp8e4m3 or\n"
    "                           fp8e5m2\n"
    "      --all                list every tensor\n"
    "      --format text|json   text by default\n"
    "  -h, --help               show this help\n"
    "\n"
    "Exit status: 0 if all is finite; 1 if not; 2 if something could not be scanned.\n";

enum {
    OPTION_AS = FIRST_LONG_OPTION,
    OPTION_ALL,
    OPTION_FORMAT,
};

static const struct option options[] = {
    {"as", required_argument, NULL, OPTION_AS},
    {"all", no_argument, NULL, OPTION_ALL},
    {"format", required_argument, NULL, OPTION_FORMAT},
    {"help", no_argument, NULL, 'h'},
    {0},
};

struct request {
    char **paths;
    nt_format target;
    bool every_tensor, json;
};

static nt_format parse_target(const char *name)
{
    nt_format format = nt_format_named(name);
    if (!format || !nt_format_is_float(format) || format == NT_FP64)
        usage_error(&scan_command, "--as takes fp16, bf16, fp32, fp8e4m3 or fp8e5m2, not '%s'",
                    name);
    return format;
}

static struct request parse_request(int argc, char **argv)
{
    static const struct syntax syntax = {&scan_command, ":h", options};

    struct request request = {.target = NT_FP16};
    for (int option; (option = next_option(&syntax, argc, argv)) != -1;) {
        switch (option) {
        case OPTION_AS:
            request.target = parse_target(optarg);
            break;
        case OPTION_ALL:
            request.every_tensor = true;
            break;
        case OPTION_FORMAT:
            request.json = strcmp(optarg, "json") == 0;
            if (!request.json && strcmp(optarg, "text") != 0)
                usage_error(&scan_command, "scan has no format '%s'; use text or json", optarg);
            break;
        }
    }
    if (optind == argc)
        usage_error(&scan_command,
                    "scan needs a file or a folder, as in `nantrace scan model.safetensors`");
    request.paths = argv + optind;
    return request;
}

static void scan_showing_progress(struct survey *survey)
{
    bool on_terminal = isatty(STDERR_FILENO);
    for (size_t i = 0; i < survey->checkpoints.count; i++) {
        struct checkpoint *checkpoint = survey->checkpoints.items[i];
        nt_phrase progress = nt_say("scanning %zu of %zu", i + 1, survey->checkpoints.count);
        if (on_terminal)
            fprintf(stderr, "%s\r", progress.text);
        checkpoint_scan(checkpoint, survey->target);
        if (on_terminal)
            fprintf(stderr, "%*s\r", (int)strlen(progress.text), "");
        if (checkpoint->trouble)
            say("%s", checkpoint->trouble);
    }
}

static bool read_nothing(const struct survey *survey)
{
    for (size_t i = 0; i < survey->checkpoints.count; i++) {
        const struct checkpoint *checkpoint = survey->checkpoints.items[i];
        if (!checkpoint->trouble || checkpoint->tensors.count)
            return false;
    }
    return true;
}

static int scan_main(int argc, char **argv)
{
    struct request request = parse_request(argc, argv);
    struct survey survey = {.target = request.target};
    for (char **path = request.paths; *path; path++)
        survey_add(&survey, *path);
    survey_sort(&survey);
    scan_showing_progress(&survey);
    survey_find_series(&survey);

    if (request.json)
        survey_write_json(&survey, stdout);
    else if (!read_nothing(&survey))
        survey_print(&survey, request.every_tensor, stdout);
    int status = survey_health(&survey);
    survey_free(&survey);
    return finish_stdout() == EXIT_SUCCESS ? status : EXIT_TROUBLE;
}

const struct command scan_command = {"scan", "find NaN, Inf and the last good one in checkpoints",
                                     help, scan_main};
