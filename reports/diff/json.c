/* A comparison of two runs, as JSON. docs/diff.md describes it. */
#include "reports/base/json.h"

#include "reports/diff/diff.h"
#include "reports/symbols/callers.h"

#define DIFF_VERSION 1

static const char *const run_keys[NT_RUNS] = {"a", "b"};

static cJSON *reading_json(nt_reading reading, int run)
{
    if (!reading.is_known)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "magnitude", reading.magnitudes[run]);
    cJSON *kinds = cJSON_AddArrayToObject(json, "kinds");
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (reading.kinds[run] & NT_KIND(kind))
            cJSON_AddItemToArray(kinds, cJSON_CreateString(nt_kind_names[kind]));
    }
    return json;
}

static void put_period(cJSON *json, const nt_comparison *comparison, size_t index, size_t pair)
{
    const nt_period *period = &comparison->periods.items[index];
    nt_put_integer(json, "step", period->first_step);
    nt_put_integer(json, "last_step", period->last_step);
    nt_put_integer(json, "parted", period->parted);
    for (int run = 0; run < NT_RUNS; run++)
        cJSON_AddItemToObject(json, run_keys[run],
                              reading_json(nt_reading_at(comparison, index, pair), run));
}

static cJSON *spot_json(const nt_comparison *comparison, nt_spot spot)
{
    if (!spot.found)
        return cJSON_CreateNull();
    const nt_series *series = nt_pair_series_in(&comparison->pairing, spot.pair, NT_RUN_B);
    const nt_frame *source = nt_site_source(series->site);
    cJSON *json = cJSON_CreateObject();
    nt_put_text(json, "op", series->site->name);
    nt_put_text(json, "module", series->site->module);
    nt_put_text(json, "phase", nt_phase_names[series->phase]);
    nt_put_integer(json, "rank", comparison->pairing.processes[NT_RUN_B]->rank);
    nt_put_text(json, "file", source ? source->file : NULL);
    if (source && source->file)
        nt_put_integer(json, "line", source->line);
    put_period(json, comparison, spot.period, spot.pair);
    return json;
}

void nt_render_diff_json(const nt_diff *diff, FILE *out)
{
    const nt_comparison *comparison = &diff->leading;
    cJSON *json = cJSON_CreateObject();
    nt_put_integer(json, "version", DIFF_VERSION);
    cJSON_AddBoolToObject(json, "alike", nt_diff_is_alike(diff));
    cJSON_AddItemToObject(json, "parting", spot_json(comparison, comparison->parting));
    cJSON_AddItemToObject(json, "drift", spot_json(comparison, comparison->drift));

    cJSON *course = cJSON_AddArrayToObject(json, "course");
    for (size_t i = 0; comparison->parting.found && i < comparison->periods.count; i++) {
        cJSON *item = cJSON_CreateObject();
        put_period(item, comparison, i, comparison->parting.pair);
        cJSON_AddItemToArray(course, item);
    }
    nt_put_integer(json, "compared", comparison->pairing.pairs.count);
    nt_put_integer(json, "ranks", diff->ranks);
    for (int run = 0; run < NT_RUNS; run++) {
        cJSON *item = cJSON_AddObjectToObject(json, run_keys[run]);
        nt_put_text(item, "verdict", nt_verdict_name(nt_report_verdict(diff->reports[run])));
        nt_put_integer(item, "unpaired", comparison->pairing.unpaired[run]);
    }
    nt_write_json(json, true, out);
}
