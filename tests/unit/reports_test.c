/* The reports library through its public interface, so that the sanitizers see all of it.
 *
 * In the sample, step 0 is skipped by a loss scaler, and in step 1 `scale` overflows into the loss.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cjson/cJSON.h>
#include <cmocka.h>
#include <inttypes.h>
#include <link.h>
#include <unistd.h>

#include "reports/trace/trace.h"

#define SAMPLE   "tests/reports/sample.jsonl"
#define PROCESS  "node-100.jsonl"
#define HEADLINE "nantrace: FAULT at step 1, forward: scale overflowed fp16\n"
#define RUN      "{\"type\":\"run\",\"version\":1}\n"

static char folder[] = "/tmp/nantrace-reports-XXXXXX";
static cJSON *sample; /* a list of its records */
static nt_error error;

static nt_phrase path_of(const char *name)
{
    return nt_say("%s/%s", folder, name);
}

static FILE *open_file(const char *name, const char *mode)
{
    FILE *file = fopen(path_of(name).text, mode);
    assert_non_null(file);
    return file;
}

static void append(const char *name, const char *text, size_t length)
{
    FILE *file = open_file(name, "a");
    assert_int_equal(fwrite(text, 1, length, file), length);
    fclose(file);
}

static void write_record(const cJSON *record, FILE *file)
{
    char *line = cJSON_PrintUnformatted(record);
    fprintf(file, "%s\n", line);
    free(line);
}

static void write_sample(void)
{
    unlink(path_of(PROCESS).text); /* truncating would make some file systems flush */
    FILE *file = open_file(PROCESS, "w");
    for (const cJSON *record = sample->child; record; record = record->next)
        write_record(record, file);
    fclose(file);
}

static nt_report *read_folder(void)
{
    nt_report *report = nt_report_open(folder, &error);
    assert_non_null(report);
    assert_true(nt_report_finish(report, &error));
    return report;
}

/* Valid until the next call. */
static const char *rendered(nt_report *report, void (*render)(nt_report *, FILE *))
{
    static char text[1 << 16];
    text[0] = '\0';
    FILE *out = fmemopen(text, sizeof text, "w");
    render(report, out);
    fclose(out);
    return text;
}

static void render_alerts(nt_report *report, FILE *out)
{
    for (const nt_finding *finding; (finding = nt_report_next_alert(report));)
        nt_render_alert(report, finding, out);
}

static void render_default_step(nt_report *report, FILE *out)
{
    if (!nt_render_step(report, NT_DEFAULT_STEP, NULL, out, &error))
        fputs(error.message, out);
}

static void live_trace_alerts_once_as_soon_as_the_line_is_whole(void **state)
{
    (void)state;
    nt_report *report = nt_report_open(folder, &error);
    assert_true(nt_report_poll(report, &error));
    assert_int_equal(nt_report_verdict(report), NT_UNOBSERVED);

    for (const cJSON *record = sample->child; record; record = record->next) {
        char *line = cJSON_PrintUnformatted(record);
        append(PROCESS, line, strlen(line));
        assert_true(nt_report_poll(report, &error));
        assert_string_equal(rendered(report, render_alerts), "");

        append(PROCESS, "\n", 1);
        assert_true(nt_report_poll(report, &error));
        bool is_symptom = strstr(line, "\"what\":\"loss\"");
        assert_int_equal(nt_starts_with(rendered(report, render_alerts), HEADLINE), is_symptom);
        free(line);
    }

    assert_true(nt_report_finish(report, &error));
    const char *summary = rendered(report, nt_render_summary);
    assert_true(nt_starts_with(summary, HEADLINE));
    assert_null(strstr(summary, "run-up"));
    nt_report_close(report);
}

static void summary_gives_in_full_what_was_not_alerted(void **state)
{
    (void)state;
    write_sample();
    nt_report *report = read_folder();

    assert_non_null(strstr(rendered(report, nt_render_summary), "0: 30000   1: Inf"));
    nt_report_close(report);
}

static void summary_of_a_clean_run_is_one_line(void **state)
{
    (void)state;
    FILE *file = open_file(PROCESS, "w");
    for (int i = 0; i < 5; i++)
        write_record(cJSON_GetArrayItem(sample, i), file);
    for (int id = 2; id <= 2 * NT_WINDOW; id++)
        fprintf(file,
                "{\"type\":\"op\",\"id\":%d,\"site\":1,\"coverage\":\"exact\",\"operands\":[]}\n",
                id);
    fputs("{\"type\":\"end\"}\n", file);
    fclose(file);
    nt_report *report = read_folder();

    assert_string_equal(rendered(report, nt_render_summary),
                        nt_say("nantrace: clean; 16,384 ops: 16,384 exact, 0 inferred, "
                               "0 unchecked; trace in %s\n",
                               folder)
                            .text);
    nt_report_close(report);
}

static void render_every_way(void)
{
    write_sample();
    nt_report *report = nt_report_open(folder, &error);
    if (nt_report_finish(report, &error)) {
        cJSON *json = cJSON_Parse(rendered(report, nt_renderer_named("json")->render));
        assert_string_equal(nt_text_field(json, "verdict"),
                            nt_verdict_name(nt_report_verdict(report)));
        cJSON_Delete(json);
        assert_true(nt_starts_with(rendered(report, nt_renderers[0].render), "nantrace: "));
        assert_true(nt_starts_with(rendered(report, nt_render_summary), "nantrace: "));
        assert_string_not_equal(rendered(report, render_default_step), "");
    } else {
        assert_non_null(strstr(error.message, "nantrace"));
    }
    nt_report_close(report);
}

/* Puts each wrong value in the place of this one, and of each inside it. */
static void spoil(cJSON *value)
{
    static const char *const wrong[] = {"null",  "-1",     "7",    "9007199254740992",
                                        "1e999", "\"%s\"", "[[]]", "{\"nan\":{}}"};
    const cJSON original = *value;
    for (size_t i = 0; i < NT_COUNT(wrong); i++) {
        cJSON *raw = cJSON_CreateRaw(wrong[i]);
        value->type = cJSON_Raw;
        value->valuestring = raw->valuestring;
        render_every_way();
        *value = original;
        cJSON_Delete(raw);
    }
    for (cJSON *inner = value->child; inner; inner = inner->next)
        spoil(inner);
}

static void any_value_may_be_wrong(void **state)
{
    (void)state;
    for (cJSON *record = sample->child; record; record = record->next)
        spoil(record);
}

static int find_bias(struct dl_phdr_info *object, size_t size, void *bias)
{
    (void)size;
    *(uintptr_t *)bias = object->dlpi_addr;
    return 1; /* the first object is the program */
}

__attribute__((noinline)) static uintptr_t address_of_caller(void)
{
    uintptr_t bias = 0;
    dl_iterate_phdr(find_bias, &bias);
    return (uintptr_t)__builtin_return_address(0) - bias;
}

static void saved_symbols_outlive_the_program(void **state)
{
    (void)state;
    uintptr_t address = address_of_caller(); /* the op's source */
    nt_phrase program = path_of("program");
    assert_int_equal(symlink("/proc/self/exe", program.text), 0);
    FILE *file = open_file(PROCESS, "w");
    write_record(sample->child, file);
    fprintf(file,
            "{\"type\":\"object\",\"id\":1,\"path\":\"%s\"}\n"
            "{\"type\":\"site\",\"id\":1,\"stack\":[{\"object\":1,\"address\":\"0x%" PRIxPTR
            "\"}]}\n"
            "{\"type\":\"op\",\"id\":1,\"site\":1,\"operands\":[{\"wrote\":[\"nan\"],"
            "\"access\":\"write\",\"format\":\"fp16\"}]}\n"
            "{\"type\":\"reached\",\"way\":1,\"op\":1,\"what\":\"loss\",\"kinds\":[\"nan\"]}\n",
            program.text, address);
    fclose(file);
    append("run.jsonl", RUN, strlen(RUN));

    nt_report *report = read_folder();
    assert_true(nt_report_save_symbols(report, &error));
    nt_report_close(report);
    unlink(program.text);
    report = read_folder();

    assert_non_null(strstr(rendered(report, nt_render_summary), "/* the op's source */"));
    nt_report_close(report);
}

static int empty_folder(void **state)
{
    (void)state;
    unlink(path_of(PROCESS).text);
    unlink(path_of("run.jsonl").text);
    return 0;
}

static int set_up(void **state)
{
    (void)state;
    FILE *file = fopen(SAMPLE, "r");
    if (!file)
        return -1;
    char line[4096];
    sample = cJSON_CreateArray();
    while (fgets(line, sizeof line, file))
        cJSON_AddItemToArray(sample, cJSON_Parse(line));
    fclose(file);
    return mkdtemp(folder) ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    cJSON_Delete(sample);
    return rmdir(folder);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(live_trace_alerts_once_as_soon_as_the_line_is_whole,
                                  empty_folder),
        cmocka_unit_test_teardown(summary_gives_in_full_what_was_not_alerted, empty_folder),
        cmocka_unit_test_teardown(summary_of_a_clean_run_is_one_line, empty_folder),
        cmocka_unit_test_teardown(any_value_may_be_wrong, empty_folder),
        cmocka_unit_test_teardown(saved_symbols_outlive_the_program, empty_folder),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
