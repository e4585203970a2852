/* The options of `nantrace bisect`. */
#include "cli/bisect/request.h"

#include "cli/bisect/checkpoints.h"
#include "cli/options.h"

#include <string.h>

const char bisect_help[] =
    "Usage: nantrace bisect [OPTION]... [--] CMD [ARGUMENT]...\n"
    "Finds the first failing step of CMD and its op, and stops there.\n"
    "\n"
    "  -o, --output DIR         the result's folder, by default " DEFAULT_TRACE_FOLDER "\n"
    "      --from DIR           the trace of a run that failed, as under --mode watch;\n"
    "                           only the steps before its failure are checked in full\n"
    "      --checkpoints GLOB   that run's checkpoints; the last number in a name is its step\n"
    "      --resume COMMAND     a shell command that resumes from the checkpoint " CHECKPOINT_PLACE
    "\n"
    "      --lookback N         how many steps to check in full at first; 500 by default\n"
    "      --tries N            run up to N times, and accept a failure at any step\n"
    "      --timeout TIME       give up after this long, such as 90s, 30m or 2h\n"
    "      --dump               run once more, to save the op's inputs and a reproducer\n"
    "      --dump-limit SIZE    the most to save, such as 500M; 1G by default. It implies --dump\n"
    "  -h, --help               show this help\n"
    "\n"
    "Exit status, as `git bisect run` wants it: 0 good; 1 bad; 125 if it cannot tell.\n";

enum {
    OPTION_FROM = FIRST_LONG_OPTION,
    OPTION_CHECKPOINTS,
    OPTION_RESUME,
    OPTION_LOOKBACK,
    OPTION_TRIES,
    OPTION_TIMEOUT,
    OPTION_DUMP,
    OPTION_DUMP_LIMIT,
};

static const struct option options[] = {
    {"output", required_argument, NULL, 'o'},
    {"from", required_argument, NULL, OPTION_FROM},
    {"checkpoints", required_argument, NULL, OPTION_CHECKPOINTS},
    {"resume", required_argument, NULL, OPTION_RESUME},
    {"lookback", required_argument, NULL, OPTION_LOOKBACK},
    {"tries", required_argument, NULL, OPTION_TRIES},
    {"timeout", required_argument, NULL, OPTION_TIMEOUT},
    {"dump", no_argument, NULL, OPTION_DUMP},
    {"dump-limit", required_argument, NULL, OPTION_DUMP_LIMIT},
    {"help", no_argument, NULL, 'h'},
    {0},
};

/* A second run costs more than checking a good many steps of the first. */
enum {
    DEFAULT_LOOKBACK = 500
};

#define DEFAULT_DUMP_LIMIT "1G"

static bool read_count(const char **text, int64_t *count)
{
    return read_number(text, count) && *count > 0 && *count <= INT32_MAX;
}

static int64_t parse_count(const char *option, const char *text)
{
    const char *rest = text;
    int64_t count = 0;
    if (!read_count(&rest, &count) || *rest != '\0')
        usage_error(&bisect_command, "%s takes a whole number from 1 up, not '%s'", option, text);
    return count;
}

static int64_t parse_seconds(const char *text)
{
    static const struct {
        const char *suffix;
        int64_t seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}};

    const char *rest = text;
    int64_t count = 0;
    bool has_count = read_count(&rest, &count);
    for (size_t i = 0; has_count && i < COUNT_OF(units); i++) {
        if (strcmp(rest, units[i].suffix) == 0)
            return count * units[i].seconds;
    }
    usage_error(&bisect_command, "--timeout takes a time such as 90s, 30m or 2h, not '%s'", text);
}

static int64_t parse_size(const char *text)
{
    static const char *const suffixes[] = {"", "K", "M", "G"};

    const char *rest = text;
    int64_t count = 0;
    bool has_count = read_count(&rest, &count);
    for (size_t i = 0; has_count && i < COUNT_OF(suffixes); i++) {
        if (strcasecmp(rest, suffixes[i]) == 0)
            return count << 10 * i;
    }
    usage_error(&bisect_command, "--dump-limit takes a size such as 500M or 4G, not '%s'", text);
}

static void check_resuming(const struct bisect_request *request)
{
    if (!request->resume != !request->checkpoints)
        usage_error(&bisect_command, "--resume and --checkpoints go together, as in --checkpoints "
                                     "'out/step-*' --resume 'python train.py --resume {}'");
    if (request->resume && !request->from)
        usage_error(&bisect_command, "--resume needs --from, the trace that says where to look");
    if (request->resume && !strstr(request->resume, CHECKPOINT_PLACE))
        usage_error(&bisect_command,
                    "--resume needs " CHECKPOINT_PLACE " where the checkpoint's path goes");
}

struct bisect_request parse_bisect_request(int argc, char **argv)
{
    static const struct syntax syntax = {&bisect_command, "+:ho:", options};

    struct bisect_request request = {.folder = DEFAULT_TRACE_FOLDER, .lookback = DEFAULT_LOOKBACK};
    for (int option; (option = next_option(&syntax, argc, argv)) != -1;) {
        switch (option) {
        case 'o':
            request.folder = optarg;
            break;
        case OPTION_FROM:
            request.from = optarg;
            break;
        case OPTION_CHECKPOINTS:
            request.checkpoints = optarg;
            break;
        case OPTION_RESUME:
            request.resume = optarg;
            break;
        case OPTION_LOOKBACK:
            request.lookback = parse_count("--lookback", optarg);
            break;
        case OPTION_TRIES:
            request.tries = parse_count("--tries", optarg);
            break;
        case OPTION_DUMP:
            if (!request.dump_limit)
                request.dump_limit = parse_size(DEFAULT_DUMP_LIMIT);
            break;
        case OPTION_DUMP_LIMIT:
            request.dump_limit = parse_size(optarg);
            break;
        case OPTION_TIMEOUT:
            request.timeout = parse_seconds(optarg);
            break;
        }
    }
    if (optind == argc)
        usage_error(&bisect_command,
                    "bisect needs a command, as in `nantrace bisect -- python train.py`");
    check_resuming(&request);
    request.command = argv + optind;
    return request;
}
