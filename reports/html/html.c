/* The report as one HTML file: the text report, the data as JSON, and the script that draws it. */
#include "reports/html/assets.h"
#include "reports/html/data.h"
#include "reports/render/quoting.h"
#include "reports/render/renderers.h"

#define MOST_LISTED 100 /* of the JSON report's lists, some of which have a row for every site */

static void write_text(const char *text, FILE *out)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '&')
            fputs(*text == '<' ? "&lt;" : "&amp;", out);
        else
            fputc(*text, out);
    }
}

/* A browser would obey a change of direction, and hide a control. */
static void make_printable(cJSON *json)
{
    if (cJSON_IsString(json) && !cJSON_SetValuestring(json, nt_printable(json->valuestring).text))
        xmalloc_failed(sizeof(nt_phrase));
    for (cJSON *item = json->child; item; item = item->next)
        make_printable(item);
}

static void shorten_lists(cJSON *json)
{
    size_t count = 0;
    for (cJSON *item = json->child, *next; item; item = next) {
        next = item->next;
        if (cJSON_IsArray(json) && ++count > MOST_LISTED)
            cJSON_Delete(cJSON_DetachItemViaPointer(json, item));
        else
            shorten_lists(item);
    }
}

/* With no `<` in it, nothing can end its element. */
static void write_data(cJSON *json, FILE *out)
{
    make_printable(json);
    char *text = cJSON_PrintUnformatted(json);
    if (!text)
        xmalloc_failed(0);
    for (const char *next = text; *next; next++) {
        if (*next == '<')
            fputs("\\u003c", out);
        else
            fputc(*next, out);
    }
    cJSON_free(text);
    cJSON_Delete(json);
}

static cJSON *formats_json(void)
{
    cJSON *json = cJSON_CreateObject();
    for (nt_format format = NT_NO_FORMAT + 1; format < NT_FORMAT_COUNT; format++) {
        if (!nt_format_is_float(format))
            continue;
        cJSON *limits = cJSON_AddObjectToObject(json, nt_format_name(format));
        cJSON_AddRawToObject(limits, "max", nt_say("%.17g", nt_format_max(format)).text);
        cJSON_AddNumberToObject(limits, "normal", nt_format_min_normal(format));
        cJSON_AddNumberToObject(limits, "least", nt_format_min_subnormal(format));
    }
    return json;
}

static cJSON *data_json(nt_report *report)
{
    cJSON *json = cJSON_CreateObject();
    nt_html_data data = {
        .report = report,
        .process = nt_report_leading_process(report),
        .origin = report->found.findings.count ? &report->found.findings.items[0]->origin : NULL,
        .texts = cJSON_AddArrayToObject(json, "texts"),
        .sites = cJSON_AddArrayToObject(json, "sites"),
    };
    cJSON *quoted = nt_quote_json(report);
    shorten_lists(quoted);
    cJSON_AddItemToObject(json, "report", quoted);
    cJSON_AddItemToObject(json, "formats", formats_json());
    cJSON_AddItemToObject(json, "findings", nt_html_findings(&data));
    nt_put_integer(json, "finding_count", report->found.findings.count);
    if (data.process) {
        cJSON_AddItemToObject(json, "ranges", nt_html_ranges(&data));
        cJSON_AddItemToObject(json, "training", nt_html_training(data.process));
        cJSON_AddItemToObject(json, "ranks", nt_html_ranks(&data));
        cJSON_AddItemToObject(json, "steps", nt_html_steps(&data));
    }
    nt_map_clear(&data.text_indices, NULL);
    nt_map_clear(&data.site_indices, NULL);
    return json;
}

static void write_head(const char *text, FILE *out)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
          "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n<title>nantrace: ",
          out);
    write_text(nt_printable(nt_quoted_headline(text).text).text, out);
    fprintf(out, "</title>\n<style>\n%s</style>\n</head>\n", nt_page_styles);
}

/* The text report is all that shows where scripts are forbidden, as in some CI servers' viewers. */
void nt_render_html(nt_report *report, FILE *out)
{
    char *text = nt_quote_report(report);
    write_head(text, out);
    fputs("<body>\n<pre id=\"text-report\">", out);
    write_text(text, out);
    fputs("</pre>\n<script type=\"application/json\" id=\"data\">", out);
    write_data(data_json(report), out);
    fprintf(out, "</script>\n<script>\n\"use strict\";\n%s</script>\n</body>\n</html>\n",
            nt_page_script);
    free(text);
}
