/* Reads a command's options. Each function ends the process on bad usage. */
#ifndef NT_CLI_OPTIONS_H
#define NT_CLI_OPTIONS_H

#include "cli/command.h"
#include "cli/text.h"

#include <getopt.h>
#include <stdint.h>

/* The value of a command's first option that has no letter. */
#define FIRST_LONG_OPTION 256

struct syntax {
    const struct command *command;
    const char *letters;          /* as for getopt; they begin with ":h" or "+:h" */
    const struct option *options; /* they include --help, as 'h' */
};

/* `command` is the one whose help the user is sent to, or NULL for nantrace's own. */
_Noreturn void usage_error(const struct command *command, const char *format, ...) PRINTF_LIKE(2);

/* getopt_long(), with --help and errors dealt with. */
int next_option(const struct syntax *syntax, int argc, char **argv);

/* Reads decimal digits, and moves `text` past them. Fails if there are none, or too many. */
bool read_number(const char **text, int64_t *number);

/* The value of --error-exitcode. */
int parse_exit_code(const struct command *command, const char *text);

/* The one optional argument that is left after the options. */
const char *parse_trace_folder(const struct command *command, int argc, char **argv);

#endif
