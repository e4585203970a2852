/* The --fail-on option of `run` and `report`: which verdicts fail a job. */
#ifndef NT_CLI_FAIL_ON_H
#define NT_CLI_FAIL_ON_H

#include "cli/command.h"
#include "reports/reports.h"

#define FAIL_ON_HELP                                                                               \
    "      --fail-on VERDICTS   exit with 1, or N, on a fault and on these verdicts too:\n"        \
    "                           fault (no other), warning, unobserved, or warning,unobserved\n"

/* A set for nt_verdict_fails(), never empty. Ends the process on bad usage. */
unsigned parse_fail_on(const struct command *command, const char *text);

/* A NULL report is a trace that could not be read, of which nothing was observed. */
bool report_fails(const nt_report *report, unsigned fail_on);

#endif
