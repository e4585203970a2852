/* The figures behind a finding's labelled lines, and the lines themselves, as JSON. */
#include "reports/base/json.h"
#include "reports/causes/circumstances.h"
#include "reports/causes/damage.h"
#include "reports/render/story.h"

static void put_if(cJSON *object, const char *name, bool known, double number)
{
    cJSON_AddItemToObject(object, name, known ? cJSON_CreateNumber(number) : cJSON_CreateNull());
}

static void put_growth(cJSON *json, const nt_finding *finding)
{
    const nt_layers *layers = &finding->diagnosis.layers;
    double by_step = nt_finding_growth_by_step(finding);
    put_if(json, "growth_by_layer", layers->factor > 0, layers->factor);
    put_if(json, "growth_by_step", by_step > 0, by_step);

    cJSON *list = cJSON_AddArrayToObject(json, "layers");
    for (size_t i = 0; i < layers->count; i++) {
        cJSON *item = cJSON_CreateObject();
        nt_put_text(item, "module", layers->last[i].module);
        cJSON_AddNumberToObject(item, "magnitude", layers->last[i].magnitude);
        cJSON_AddItemToArray(list, item);
    }
}

static cJSON *rows_json(nt_rows rows)
{
    if (!rows.of)
        return cJSON_CreateNull();
    cJSON *json = cJSON_CreateObject();
    nt_put_integer(json, "first", rows.first);
    nt_put_integer(json, "last", rows.last);
    nt_put_integer(json, "of", rows.of);
    return json;
}

void nt_put_circumstances(cJSON *json, const nt_finding *finding)
{
    uint64_t micro_batch = finding->origin.op->micro_batch;
    nt_facts facts = nt_finding_facts(finding);
    int64_t last_finite_step = nt_damage_of(finding).last_finite_step;
    put_if(json, "micro_batch", micro_batch, (double)micro_batch);
    put_if(json, "learning_rate", isfinite(facts.learning_rate), facts.learning_rate);
    put_if(json, "loss_scale", isfinite(facts.loss_scale), facts.loss_scale);
    put_if(json, "time", nt_finding_time(finding) > 0, nt_finding_time(finding));
    nt_put_text(json, "exception", nt_finding_exception(finding));
    put_growth(json, finding);
    cJSON_AddItemToObject(json, "batch_rows", rows_json(nt_finding_rows(finding)));
    put_if(json, "last_finite_step", last_finite_step >= 0, (double)last_finite_step);

    cJSON *lines = cJSON_AddObjectToObject(json, "lines");
    for (const nt_story_line *line = nt_story; line->label; line++) {
        nt_phrase text = line->say(finding);
        if (text.text[0])
            nt_put_text(lines, line->label, text.text);
    }
}
