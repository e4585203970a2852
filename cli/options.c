/* Reads a command's options. */
#include "cli/options.h"

#include "cli/output.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void usage_error(const struct command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("nantrace: ", stderr);
    vfprintf(stderr, format, arguments);
    va_end(arguments);

    if (command)
        fprintf(stderr, "\nSee `nantrace %s --help`.\n", command->name);
    else
        fputs("\nSee `nantrace --help`.\n", stderr);
    exit(EXIT_TROUBLE);
}

static _Noreturn void refuse_long_option(const struct syntax *syntax, const char *word)
{
    word += strspn(word, "-");
    char *name = formatted("%.*s", (int)strcspn(word, "="), word);
    struct suggestion nearest = {.typed = name};
    for (const struct option *option = syntax->options; option->name; option++)
        suggestion_consider(&nearest, option->name);

    const struct command *command = syntax->command;
    if (!nearest.word)
        usage_error(command, "%s has no option --%s", command->name, name);
    usage_error(command, "%s has no option --%s; did you mean --%s?", command->name, name,
                nearest.word);
}

static _Noreturn void refuse_option(const struct syntax *syntax, const char *word)
{
    if (optopt == 0)
        refuse_long_option(syntax, word);
    for (const struct option *option = syntax->options; option->name; option++) {
        if (option->val == optopt)
            usage_error(syntax->command, "--%s takes no value", option->name);
    }
    usage_error(syntax->command, "%s has no option -%c", syntax->command->name, optopt);
}

int next_option(const struct syntax *syntax, int argc, char **argv)
{
    optarg = NULL;
    int option = getopt_long(argc, argv, syntax->letters, syntax->options, NULL);
    if (option == 'h') {
        fputs(syntax->command->help, stdout);
        exit(finish_stdout());
    }
    if (option == '?')
        refuse_option(syntax, argv[optind - 1]);
    if (option == ':')
        usage_error(syntax->command, "%s needs a value", argv[optind - 1]);
    if (optarg && (optarg[0] == '\0' || strcmp(optarg, "--") == 0))
        usage_error(syntax->command, "%s needs a value",
                    argv[optarg == argv[optind - 1] ? optind - 2 : optind - 1]);
    return option;
}

bool read_number(const char **text, int64_t *number)
{
    if (!isdigit((unsigned char)**text))
        return false;

    char *end;
    errno = 0;
    *number = strtoll(*text, &end, 10);
    if (errno != 0)
        return false;
    *text = end;
    return true;
}

int parse_exit_code(const struct command *command, const char *text)
{
    const char *rest = text;
    int64_t code;
    if (!read_number(&rest, &code) || *rest != '\0' || code < 1 || code > UINT8_MAX)
        usage_error(command, "--error-exitcode takes a number from 1 to 255, not '%s'", text);
    return (int)code;
}

const char *parse_trace_folder(const struct command *command, int argc, char **argv)
{
    if (argc - optind > 1)
        usage_error(command, "%s reads one trace folder, but was also given '%s'", command->name,
                    argv[optind + 1]);
    return optind < argc ? argv[optind] : DEFAULT_TRACE_FOLDER;
}
