/* The text and JSON reports in memory, for the formats that quote them. */
#include "reports/render/quoting.h"

#include "reports/render/renderers.h"

#define PROGRAM_PREFIX "nantrace: "

typedef struct {
    FILE *stream;
    char *text;
    size_t size;
} memory_file;

static void open_in_memory(memory_file *file)
{
    file->stream = open_memstream(&file->text, &file->size);
    if (!file->stream)
        xmalloc_failed(BUFSIZ);
}

static char *take_text(memory_file *file)
{
    bool failed = ferror(file->stream);
    if (fclose(file->stream) != 0 || failed)
        xmalloc_failed(file->size);
    return file->text;
}

static char *rendered(nt_report *report, void (*render)(nt_report *report, FILE *out))
{
    memory_file file;
    open_in_memory(&file);
    render(report, file.stream);
    return take_text(&file);
}

char *nt_quote_report(nt_report *report)
{
    return rendered(report, nt_render_text);
}

char *nt_quote_finding(const nt_report *report, const nt_finding *finding)
{
    memory_file file;
    open_in_memory(&file);
    nt_page page = nt_page_on(file.stream);
    nt_print_headline(&page, report, finding);
    nt_print_evidence(&page, finding);
    nt_print_aftermath(&page, finding);
    return take_text(&file);
}

cJSON *nt_quote_json(nt_report *report)
{
    char *text = rendered(report, nt_render_json);
    cJSON *json = cJSON_Parse(text);
    if (!json)
        xmalloc_failed(strlen(text));
    free(text);
    return json;
}

nt_phrase nt_quoted_headline(const char *text)
{
    if (nt_starts_with(text, PROGRAM_PREFIX))
        text += strlen(PROGRAM_PREFIX);
    return nt_say("%.*s", (int)strcspn(text, "\n"), text);
}
