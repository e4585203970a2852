/* The report as JUnit XML: a test case for each finding, or one for a verdict that has none. */
#include <inttypes.h>

#include "reports/render/quoting.h"
#include "reports/render/renderers.h"
#include "reports/symbols/checkout.h"

/* U+FFFE and U+FFFF are valid UTF-8, and yet XML cannot hold them. */
static bool is_noncharacter(const char *text)
{
    return nt_starts_with(text, "\xef\xbf\xbe") || nt_starts_with(text, "\xef\xbf\xbf");
}

static void write_text(const char *printable, FILE *out)
{
    static const char *const entities[UINT8_MAX + 1] = {
        ['<'] = "&lt;", ['>'] = "&gt;", ['&'] = "&amp;", ['"'] = "&quot;"};
    for (const char *next = printable; *next; next++) {
        const char *entity = entities[(unsigned char)*next];
        if (is_noncharacter(next)) {
            fputs("&#xfffd;", out);
            next += 2;
        } else if (entity) {
            fputs(entity, out);
        } else {
            fputc(*next, out);
        }
    }
}

static void write_attribute(const char *name, const char *value, FILE *out)
{
    fprintf(out, " %s=\"", name);
    write_text(nt_printable(value).text, out);
    fputc('"', out);
}

typedef enum {
    PASSED,
    FAILED,
    SKIPPED, /* JUnit has no warning, and this is the outcome that is shown but fails nothing */
    OUTCOME_COUNT
} outcome;

typedef struct {
    char *name, *text;
    const char *type;
    outcome outcome;
    nt_checkout_line place;
} test_case;

typedef NT_LIST(test_case) test_cases;

static outcome outcome_of(const nt_report *report, nt_verdict verdict)
{
    if (nt_verdict_fails(verdict, report->fail_on))
        return FAILED;
    return verdict == NT_CLEAN ? PASSED : SKIPPED;
}

static bool has_name(const test_cases *cases, const char *name)
{
    for (size_t i = 0; i < cases->count; i++) {
        if (strcmp(cases->items[i].name, name) == 0)
            return true;
    }
    return false;
}

/* With no step or figure, so that a server can follow it from run to run. GitLab shows only the
 * first case of each name. */
static char *name_case(const test_cases *cases, const nt_site *site)
{
    nt_phrase base = nt_say_site(site);
    if (site->module)
        nt_add(&base, " in ", "%s", site->module);
    char *name = xstrdup(base.text);
    for (int number = 2; has_name(cases, name); number++) {
        free(name);
        name = xasprintf("%s #%d", base.text, number);
    }
    return name;
}

static test_cases list_cases(nt_report *report)
{
    test_cases cases = {0};
    for (size_t i = 0; i < report->found.findings.count; i++) {
        const nt_finding *finding = report->found.findings.items[i];
        const nt_site *site = finding->origin.op->site;
        test_case item = {.name = name_case(&cases, site),
                          .text = nt_quote_finding(report, finding),
                          .type = nt_cause_names[finding->diagnosis.cause],
                          .outcome = outcome_of(report, finding->severity),
                          .place = nt_site_in_checkout(site)};
        NT_APPEND(cases, item);
    }
    if (!cases.count) {
        nt_verdict verdict = nt_report_verdict(report);
        test_case item = {.name = xstrdup("the whole run"),
                          .text = nt_quote_report(report),
                          .type = nt_verdict_name(verdict),
                          .outcome = outcome_of(report, verdict)};
        NT_APPEND(cases, item);
    }
    return cases;
}

static void write_outcome(const test_case *item, FILE *out)
{
    const char *element = item->outcome == FAILED ? "failure" : "skipped";
    fprintf(out, "      <%s", element);
    write_attribute("message", nt_quoted_headline(item->text).text, out);
    if (item->outcome == FAILED)
        write_attribute("type", item->type, out);
    fputc('>', out);
    write_text(item->text, out);
    fprintf(out, "</%s>\n", element);
}

static void write_case(const test_case *item, FILE *out)
{
    fputs("    <testcase classname=\"nantrace\"", out);
    write_attribute("name", item->name, out);
    if (item->place.path) {
        write_attribute("file", item->place.path, out);
        fprintf(out, " line=\"%" PRIu64 "\"", item->place.line);
    }
    fputs(">\n", out);
    if (item->outcome != PASSED)
        write_outcome(item, out);
    fputs("    </testcase>\n", out);
}

static void open_suite(const test_cases *cases, FILE *out)
{
    size_t counts[OUTCOME_COUNT] = {0};
    for (size_t i = 0; i < cases->count; i++)
        counts[cases->items[i].outcome]++;
    fprintf(out,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
            "<testsuites>\n"
            "  <testsuite name=\"nantrace\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
            "skipped=\"%zu\">\n",
            cases->count, counts[FAILED], counts[SKIPPED]);
}

static void close_suite(nt_report *report, FILE *out)
{
    char *text = nt_quote_report(report);
    fputs("    <system-out>", out);
    write_text(text, out);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
    free(text);
}

void nt_render_junit(nt_report *report, FILE *out)
{
    test_cases cases = list_cases(report);
    open_suite(&cases, out);
    for (size_t i = 0; i < cases.count; i++) {
        write_case(&cases.items[i], out);
        free(cases.items[i].name);
        free(cases.items[i].text);
    }
    free(cases.items);
    close_suite(report, out);
}
