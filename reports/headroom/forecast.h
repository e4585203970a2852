/* Tells of a site whose range grows steadily towards its format's limit, while there is time. */
#ifndef NT_FORECAST_H
#define NT_FORECAST_H

#include "reports/suppress/suppressions.h"

typedef struct {
    const nt_process *process;
    nt_high high;
    double share;          /* of the format's limit */
    double doubling_steps; /* at the recent rate */
    double steps_left;
} nt_forecast_entry;

typedef struct {
    NT_LIST(nt_forecast_entry) made;
    size_t told;   /* how many of them `run` has written */
    nt_map judged; /* by process: how many of its highs */
} nt_forecasts;

/* Judges the highs that have been read since the last call. */
void nt_forecast(nt_forecasts *forecasts, const nt_findings *findings, const nt_process *process,
                 const nt_suppressions *suppressions);

nt_phrase nt_say_forecast(const nt_forecast_entry *forecast);
void nt_forecasts_free(nt_forecasts *forecasts);

#endif
