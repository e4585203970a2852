/* The options that `run` and `report` share for what a report is judged by. */
#ifndef NT_CLI_CRITERIA_H
#define NT_CLI_CRITERIA_H

#include "cli/options.h"
#include "reports/criteria.h"

#define CRITERIA_HELP                                                                              \
    "      --suppressions FILE  leave out the findings that FILE lists\n"                          \
    "      --min-headroom BITS  make a fault of a value within BITS of its format's limit\n"       \
    "      --max-abs X          make a fault of a magnitude above X; either may be repeated,\n"    \
    "                           and given as GLOB=BITS or GLOB=X for some modules\n"

enum {
    OPTION_SUPPRESSIONS = 2 * FIRST_LONG_OPTION,
    OPTION_MIN_HEADROOM,
    OPTION_MAX_ABS,
    OPTION_AS,
};

/* Applies the option if it is one of these. Ends the process on a bad value. */
void take_criterion(const struct command *command, int option, nt_criteria *criteria);

#endif
