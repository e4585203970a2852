/* What `scan` found, as JSON. docs/checkpoints.md describes it. */
#include "reports/base/json.h"

#include "cli/scan/checkpoint.h"

#define SCAN_VERSION 1

static const char *const health_names[] = {
    [FINITE] = "finite", [NOT_FINITE] = "not-finite", [UNREADABLE] = "unreadable"};

static cJSON *integers_json(const nt_integers *integers)
{
    cJSON *list = cJSON_CreateArray();
    for (size_t i = 0; i < integers->count; i++)
        cJSON_AddItemToArray(list, cJSON_CreateNumber((double)integers->items[i]));
    return list;
}

/* cJSON would print 15 digits where they come close, which is not always the same double. */
static cJSON *bound_json(const struct tensor *tensor, double bound)
{
    return tensor_has_range(tensor) ? cJSON_CreateRaw(nt_say("%.17g", bound).text)
                                    : cJSON_CreateNull();
}

static cJSON *tensor_json(const struct tensor *tensor)
{
    const nt_stats *stats = &tensor->scan.stats;
    cJSON *json = cJSON_CreateObject();
    nt_put_text(json, "name", tensor->name);
    nt_put_text(json, "file", tensor->file);
    nt_put_text(json, "dtype", tensor->dtype->name);
    cJSON_AddItemToObject(json, "shape", integers_json(&tensor->shape));
    nt_put_integer(json, "nan", stats->non_finite[NT_NAN]);
    nt_put_integer(json, "pos_inf", stats->non_finite[NT_POS_INF]);
    nt_put_integer(json, "neg_inf", stats->non_finite[NT_NEG_INF]);
    cJSON_AddItemToObject(json, "first_bad",
                          tensor_is_not_finite(tensor) ? integers_json(&tensor->scan.first_bad)
                                                       : cJSON_CreateNull());
    cJSON_AddItemToObject(json, "min", bound_json(tensor, stats->min));
    cJSON_AddItemToObject(json, "max", bound_json(tensor, stats->max));
    nt_put_integer(json, "would_overflow", tensor->beyond);
    cJSON_AddBoolToObject(json, "would_vanish", tensor->vanishes);
    return json;
}

static cJSON *checkpoint_json(const struct checkpoint *checkpoint)
{
    cJSON *json = cJSON_CreateObject();
    nt_put_text(json, "name", checkpoint->name);
    nt_put_text(json, "verdict", health_names[checkpoint_health(checkpoint)]);
    nt_put_text(json, "trouble", checkpoint->trouble);
    cJSON *tensors = cJSON_AddArrayToObject(json, "tensors");
    for (size_t i = 0; i < checkpoint->tensors.count; i++)
        cJSON_AddItemToArray(tensors, tensor_json(&checkpoint->tensors.items[i]));
    return json;
}

static cJSON *series_json(const struct series *series)
{
    cJSON *json = cJSON_CreateObject();
    nt_put_text(json, "last_good", series->last_good ? series->last_good->name : NULL);
    nt_put_text(json, "first_bad", series->first_bad ? series->first_bad->name : NULL);
    return json;
}

void survey_write_json(const struct survey *survey, FILE *out)
{
    cJSON *json = cJSON_CreateObject();
    nt_put_integer(json, "version", SCAN_VERSION);
    nt_put_text(json, "verdict", health_names[survey_health(survey)]);
    nt_put_text(json, "as", nt_format_name(survey->target));

    cJSON *runs = cJSON_AddArrayToObject(json, "runs");
    for (size_t i = 0; i < survey->series.count; i++)
        cJSON_AddItemToArray(runs, series_json(&survey->series.items[i]));
    cJSON *checkpoints = cJSON_AddArrayToObject(json, "checkpoints");
    for (size_t i = 0; i < survey->checkpoints.count; i++)
        cJSON_AddItemToArray(checkpoints, checkpoint_json(survey->checkpoints.items[i]));
    cJSON *passed_over = cJSON_AddArrayToObject(json, "not_scanned");
    for (size_t i = 0; i < survey->passed_over.count; i++)
        cJSON_AddItemToArray(passed_over, nt_json_text(survey->passed_over.items[i]));
    nt_write_json(json, true, out);
}
