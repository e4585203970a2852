/* The options that `run` and `report` share for what a report is judged by. */
#include "cli/criteria.h"

static const struct {
    int option;
    bool (*apply)(nt_criteria *criteria, const char *value, nt_error *error);
} criteria_options[] = {
    {OPTION_SUPPRESSIONS, nt_criteria_suppress},
    {OPTION_MIN_HEADROOM, nt_criteria_min_headroom},
    {OPTION_MAX_ABS, nt_criteria_max_abs},
    {OPTION_AS, nt_criteria_as_format},
};

void take_criterion(const struct command *command, int option, nt_criteria *criteria)
{
    nt_error error;
    for (size_t i = 0; i < COUNT_OF(criteria_options); i++) {
        if (criteria_options[i].option == option &&
            !criteria_options[i].apply(criteria, optarg, &error))
            usage_error(command, "%s", error.message);
    }
}
