/* The lines of source around a frame. */
#include "reports/html/data.h"
#include "reports/render/phrases.h"

#define TAB "    "

/* The file may have changed since the run, and the trace knows only the one line. */
static bool is_unchanged(const nt_frame *frame)
{
    char *line = nt_read_source_line(frame->file, frame->line);
    bool unchanged = line && strcmp(line, frame->text) == 0;
    free(line);
    return unchanged;
}

static nt_phrase without_tabs(const char *line)
{
    nt_phrase indent = {""};
    for (; *line == '\t'; line++)
        nt_add(&indent, "", TAB);
    return nt_say("%s%.*s", indent.text, (int)strcspn(line, "\r\n"), line);
}

static void read_lines(FILE *file, uint64_t first, uint64_t last, cJSON *lines)
{
    char *line = NULL;
    size_t capacity = 0;
    for (uint64_t number = 1; number <= last && getline(&line, &capacity, file) > 0; number++) {
        if (number >= first)
            nt_push(lines, nt_json_text(without_tabs(line).text));
    }
    free(line);
}

cJSON *nt_html_source(const nt_frame *frame, unsigned context)
{
    cJSON *json = cJSON_CreateObject();
    cJSON *lines = cJSON_AddArrayToObject(json, "lines");
    uint64_t first = frame->line;
    FILE *file =
        frame->file && frame->text && is_unchanged(frame) ? fopen(frame->file, "re") : NULL;
    if (file) {
        first = frame->line > context ? frame->line - context : 1;
        read_lines(file, first, frame->line + context, lines);
        fclose(file);
    } else if (frame->text) {
        nt_push(lines, nt_json_text(frame->text));
    }
    nt_put_text(json, "place", nt_say_frame(frame).text);
    nt_put_integer(json, "first", first);
    nt_put_integer(json, "line", frame->line);
    return json;
}
