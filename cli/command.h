/* What a command is. Each has a file of its own and a row in main.c. */
#ifndef NT_CLI_COMMAND_H
#define NT_CLI_COMMAND_H

#define DEFAULT_TRACE_FOLDER "nantrace.out"

/* The exit status for bad usage, and for a file that cannot be read or written. */
#define EXIT_TROUBLE 2

struct command {
    const char *name;
    const char *summary; /* NULL for one that only nantrace itself runs */
    const char *help;
    int (*main)(int argc, char **argv); /* argv[0] is the command's name */
};

extern const struct command run_command;
extern const struct command report_command;
extern const struct command replay_command;
extern const struct command bisect_command;
extern const struct command diff_command;
extern const struct command scan_command;
extern const struct command doctor_command;
extern const struct command probe_command;

#endif
