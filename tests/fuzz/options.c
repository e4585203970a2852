/* Gives the input as the value of each option and variable that has a syntax of its own. */
#include <getopt.h>
#include <setjmp.h>
#include <stdlib.h>

#include "cli/command.h"
#include "cli/text.h"
#include "tests/fuzz/rig.h"
#include "tracer/recorder/settings.h"

#define NOWHERE "/nonexistent/nothing" /* so a command stops once it has read its options */

static jmp_buf refused;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the sanitizer's name */
const char *__asan_default_options(void)
{
    return "detect_leaks=0"; /* a command that refuses its options leaves the freeing to exit() */
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* The build puts this in place of exit(). */
_Noreturn void fuzz_exit(int status)
{
    longjmp(refused, status ? status : 1);
}

static void try_option(const struct command *command, const char *option, const char *value)
{
    char *word = formatted("--%s=%s", option, value);
    char *arguments[] = {(char *)command->name, word, NOWHERE, NULL};
    optind = 0;
    if (!setjmp(refused))
        command->main(COUNT_OF(arguments) - 1, arguments);
    free(word);
}

static void try_variable(const char *name, const char *value)
{
    nt_settings settings;
    setenv(name, value, true);
    nt_settings_read(&settings);
    unsetenv(name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const options_of_run[] = {
        "steps", "mode", "first-step", "error-exitcode", "fail-on", "min-headroom", "max-abs"};
    static const char *const variables[] = {
        "NANTRACE_DIR",  "NANTRACE_STEPS",      "NANTRACE_STEP_ON",
        "NANTRACE_MODE", "NANTRACE_FIRST_STEP", "NANTRACE_FULL_FROM",
        "RANK"};

    char *value = rig_text(data, size);
    for (size_t i = 0; i < COUNT_OF(options_of_run); i++)
        try_option(&run_command, options_of_run[i], value);
    try_option(&replay_command, "step", value);
    try_option(&report_command, "format", value);
    try_option(&report_command, "as", value);
    try_option(&diff_command, "factor", value);
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        try_variable(variables[i], value);
    free(value);
    return 0;
}
