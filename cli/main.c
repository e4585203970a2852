/* Picks the command to run. */
#include "cli/command.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &run_command,    &report_command, &replay_command,
    &bisect_command, &diff_command,   &scan_command,
    &doctor_command, &probe_command,  NULL,
};

static void print_help(FILE *out)
{
    fputs("Usage: nantrace COMMAND [OPTION]...\n"
          "Names the first op that overflowed in a CUDA program.\n\n",
          out);
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->summary)
            fprintf(out, "  %-8s%s\n", (*command)->name, (*command)->summary);
    }
    fputs("\nTo begin:  nantrace run -- python train.py\n"
          "`nantrace COMMAND --help` lists a command's options; `nantrace --version` gives the "
          "release.\n",
          out);
}

static _Noreturn void refuse_command(const char *word)
{
    struct suggestion nearest = {.typed = word};
    for (const struct command *const *command = commands; *command; command++) {
        if ((*command)->summary)
            suggestion_consider(&nearest, (*command)->name);
    }
    if (nearest.word)
        usage_error(NULL, "there is no command '%s'; did you mean '%s'?", word, nearest.word);
    if (word[0] == '-')
        usage_error(NULL, "a command must come before '%s', as in `nantrace run`", word);
    usage_error(NULL, "there is no command '%s'; to trace it, use `nantrace run -- %s`", word,
                word);
}

static const struct command *command_named(const char *word)
{
    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp((*command)->name, word) == 0)
            return *command;
    }
    refuse_command(word);
}

/* Keeps our files from taking the number of a closed standard stream, and so its messages. The
 * placeholders cannot be written, and a traced program finds the streams closed as they were. */
static void reserve_standard_streams(void)
{
    int placeholder;
    do
        placeholder = open("/dev/null", O_RDONLY | O_CLOEXEC);
    while (placeholder >= 0 && placeholder <= STDERR_FILENO);
    if (placeholder >= 0)
        close(placeholder);
}

int main(int argc, char **argv)
{
    reserve_standard_streams();
    if (argc < 2) {
        print_help(stderr);
        return EXIT_TROUBLE;
    }

    const char *word = argv[1];
    if (strcmp(word, "--version") == 0) {
        puts("nantrace " NANTRACE_VERSION);
        return finish_stdout();
    }
    if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0 || strcmp(word, "help") == 0) {
        if (argc > 2)
            fputs(command_named(argv[2])->help, stdout);
        else
            print_help(stdout);
        return finish_stdout();
    }
    return command_named(word)->main(argc - 1, argv + 1);
}
