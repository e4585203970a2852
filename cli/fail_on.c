/* The --fail-on option of `run` and `report`: which verdicts fail a job. */
#include "cli/fail_on.h"

#include "cli/options.h"

#include <string.h>

/* The verdict's bit, or 0 if the word names none that can fail. */
static unsigned verdict_named(const char *word, size_t length)
{
    static const nt_verdict choices[] = {NT_FAULT, NT_WARNING, NT_UNOBSERVED};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        const char *name = nt_verdict_name(choices[i]);
        if (strlen(name) == length && strncmp(name, word, length) == 0)
            return 1U << choices[i];
    }
    return 0;
}

unsigned parse_fail_on(const struct command *command, const char *text)
{
    unsigned verdicts = 0;
    for (const char *word = text;; word++) {
        size_t length = strcspn(word, ",");
        unsigned verdict = verdict_named(word, length);
        if (!verdict)
            usage_error(command,
                        "--fail-on takes fault, warning or unobserved, or several with commas "
                        "between, not '%s'",
                        text);
        verdicts |= verdict;
        word += length;
        if (*word == '\0')
            return verdicts;
    }
}

bool report_fails(const nt_report *report, unsigned fail_on)
{
    return nt_verdict_fails(report ? nt_report_verdict(report) : NT_UNOBSERVED, fail_on);
}
