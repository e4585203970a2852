/* Reads a trace as `run` and `report` do, and renders it every way. A form feed parts the files
 * of two processes. */
#include <string.h>
#include <sys/stat.h>

#include "reports/criteria.h"
#include "reports/diff/diff.h"
#include "tests/fuzz/rig.h"

static void follow(nt_report *report, FILE *out)
{
    nt_error error;
    if (!nt_report_poll(report, &error))
        return;
    nt_render_new_forecasts(report, out);
    for (const nt_finding *finding; (finding = nt_report_next_alert(report));)
        nt_render_alert(report, finding, out);
}

static void render_every_way(nt_report *report)
{
    for (const nt_renderer *renderer = nt_renderers; renderer->name; renderer++) {
        rig_output output;
        rig_output_open(&output);
        renderer->render(report, output.stream);
        rig_output_close(&output, strcmp(renderer->name, "json") == 0);
    }
}

/* With a run that is only the last file of this one. */
static void compare(nt_report *report, const uint8_t *file, size_t size, FILE *out)
{
    nt_error error;
    nt_phrase folder = nt_say("%s/.other", rig_folder());
    mkdir(folder.text, 0700);
    rig_write(".other/node-1.jsonl", file, size);
    nt_report *other = nt_report_open(folder.text, &error);
    nt_diff diff = {.reports = {report, other}, .factor = 2};
    if (nt_report_finish(other, &error) && nt_diff_compare(&diff, &error)) {
        nt_render_diff_text(&diff, out);
        nt_render_diff_json(&diff, out);
    }
    nt_diff_free(&diff);
    nt_report_close(other);
}

static nt_criteria *strict_criteria(void)
{
    nt_error error;
    nt_criteria *criteria = nt_criteria_new();
    nt_criteria_min_headroom(criteria, "4", &error);
    nt_criteria_max_abs(criteria, "100", &error);
    nt_criteria_as_format(criteria, "fp16", &error);
    return criteria;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *feed = memchr(data, '\f', size);
    size_t first = feed ? (size_t)(feed - data) : size;
    rig_write("node-1.jsonl", data, first);
    const uint8_t *last = feed ? feed + 1 : data;
    size_t last_size = size - (last - data);
    rig_write("node-2.jsonl", last, feed ? last_size : 0);

    nt_error error;
    rig_output output;
    rig_output_open(&output);
    nt_criteria *criteria = size % 2 ? strict_criteria() : nt_criteria_new();
    nt_report *report = nt_report_open(rig_folder(), &error);
    nt_report_judge_by(report, criteria);
    follow(report, output.stream);
    if (nt_report_finish(report, &error)) {
        nt_render_summary(report, output.stream);
        render_every_way(report);
        nt_render_step(report, NT_DEFAULT_STEP, NULL, output.stream, &error);
        nt_render_step(report, NT_SETUP_STEP, "*", output.stream, &error);
        compare(report, last, last_size, output.stream);
    }
    nt_report_close(report);
    nt_criteria_free(criteria);
    rig_output_close(&output, false);
    return 0;
}
