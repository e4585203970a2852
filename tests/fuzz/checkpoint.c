/* Scans the input as a safetensors file, and as an index of shards. */
#include "cli/scan/checkpoint.h"

#include "tests/fuzz/rig.h"

static void scan(const char *path)
{
    struct survey survey = {.target = NT_FP16};
    survey_add(&survey, path);
    survey_sort(&survey);
    for (size_t i = 0; i < survey.checkpoints.count; i++)
        checkpoint_scan(survey.checkpoints.items[i], survey.target);
    survey_find_series(&survey);

    rig_output text, json;
    rig_output_open(&text);
    survey_print(&survey, true, text.stream);
    rig_output_close(&text, false);
    rig_output_open(&json);
    survey_write_json(&survey, json.stream);
    rig_output_close(&json, true);
    survey_free(&survey);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    scan(rig_write("model.safetensors", data, size));
    scan(rig_write("model.safetensors.index.json", data, size));
    return 0;
}
