/* What `bisect --dump` saved, and how its op fared in wider formats. */
#include "reports/base/json.h"
#include "reports/render/renderers.h"

static nt_phrase say_file(const nt_report *report)
{
    const cJSON *record = report->trace->run.reproducer;
    return nt_say("%s/%s/%s", report->trace->folder, nt_text_field(record, "folder"),
                  nt_first_item(record, "trials") ? "repro.py" : "inputs.safetensors");
}

static nt_phrase say_trials(const cJSON *record)
{
    nt_phrase phrase = {""};
    int count = 0, failures = 0;
    for (const cJSON *item = nt_first_item(record, "trials"); item; item = item->next) {
        const char *trial = nt_text_field(item, "trial"), *outcome = nt_text_field(item, "outcome");
        if (trial && outcome)
            nt_add(&phrase, "; ", "%s: %s", trial, outcome);
        count++;
        failures += nt_flag_field(item, "fails");
    }
    if (count > 1 && failures == count)
        nt_add(&phrase, "; ", "so another format for this op alone is no cure");
    return phrase;
}

void nt_print_reproducer(const nt_page *page, const nt_report *report)
{
    const cJSON *record = report->trace->run.reproducer;
    if (!record)
        return;
    nt_print_entry(page, "tested", "%s", say_trials(record).text);
    nt_print_entry(page, "reproducer", "%s (%s, %s)", say_file(report).text,
                   nt_say_counted(nt_integer_field(record, "tensors"), "input").text,
                   nt_say_counted(nt_integer_field(record, "bytes"), "byte").text);
}

void nt_put_reproducer(cJSON *json, const nt_report *report)
{
    const cJSON *record = report->trace->run.reproducer;
    if (!record) {
        cJSON_AddNullToObject(json, "reproducer");
        return;
    }
    cJSON *reproducer = cJSON_AddObjectToObject(json, "reproducer");
    nt_put_text(reproducer, "file", say_file(report).text);
    nt_put_integer(reproducer, "bytes", nt_integer_field(record, "bytes"));
    cJSON *trials = cJSON_AddArrayToObject(reproducer, "trials");
    for (const cJSON *item = nt_first_item(record, "trials"); item; item = item->next) {
        cJSON *trial = cJSON_CreateObject();
        nt_put_text(trial, "trial", nt_text_field(item, "trial"));
        cJSON_AddBoolToObject(trial, "fails", nt_flag_field(item, "fails"));
        nt_put_text(trial, "outcome", nt_text_field(item, "outcome"));
        cJSON_AddItemToArray(trials, trial);
    }
}
