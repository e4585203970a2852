#include "reports/trace/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <zlib.h>

#include "reports/base/containers.h"

#define MOST_MEGABYTES 64       /* in a line */
#define MOST_VALUES    4000000  /* in a line; each takes 64 bytes or more once parsed */
#define MOST_DEPTH     64       /* of lists and objects */
#define MOST_LINES     50000000 /* in a file */

#define CHUNK           (64U << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

bool nt_lines_open(nt_lines *lines, const char *path, nt_lines_place from, nt_error *error)
{
    *lines = (nt_lines){.place = from, .path = path, .source = gzopen(path, "re")};
    if (!lines->source)
        return nt_fail(error, "cannot read %s: %s; check its permissions", path, strerror(errno));
    gzdirect(lines->source); /* once zlib knows that a file is plain, it seeks without reading */
    gzseek(lines->source, (z_off_t)from.bytes, SEEK_SET);
    lines->capacity = 2 * (size_t)CHUNK;
    lines->buffer = xmalloc(lines->capacity);
    obstack_begin(&lines->values, 2 * CHUNK);
    lines->first_value = obstack_alloc(&lines->values, 0);
    return true;
}

static nt_lines_state state_at_end(const nt_lines *lines)
{
    int status;
    gzerror(lines->source, &status);
    switch (status) {
    case Z_OK:
        return NT_LINES_SOUND;
    case Z_BUF_ERROR:
        return NT_LINES_TORN;
    case Z_ERRNO:
        return NT_LINES_UNREADABLE;
    default:
        return NT_LINES_CORRUPT;
    }
}

static bool read_more(nt_lines *lines)
{
    if (lines->start) {
        lines->end -= lines->start;
        memmove(lines->buffer, lines->buffer + lines->start, lines->end);
        lines->start = 0;
    }
    if (lines->capacity - lines->end <= CHUNK) {
        lines->capacity *= 2;
        lines->buffer = xrealloc(lines->buffer, lines->capacity);
    }
    int count = gzread(lines->source, lines->buffer + lines->end, CHUNK);
    if (count > 0) {
        lines->end += count;
        return true;
    }
    lines->error = errno;
    lines->state = state_at_end(lines);
    return false;
}

/* Reads until the buffer holds the next line, or too much of it, and returns its length. */
static size_t find_line(nt_lines *lines)
{
    for (size_t searched = 0;;) {
        const char *line = lines->buffer + lines->start;
        size_t held = lines->end - lines->start;
        const char *newline = memchr(line + searched, '\n', held - searched);
        lines->whole = newline != NULL;
        if (newline)
            return newline - line;
        if (held > (size_t)MOST_MEGABYTES << 20 || !read_more(lines))
            return held;
        searched = held;
    }
}

static bool cut_line(nt_lines *lines)
{
    size_t length = find_line(lines);
    size_t size = length + lines->whole;
    if (!size)
        return false;
    lines->text = lines->buffer + lines->start;
    lines->text[length] = '\0';
    lines->length = length;
    lines->start += size;
    lines->place.bytes += size;
    lines->place.lines++;

    size_t mark = strlen(BYTE_ORDER_MARK);
    if (length >= mark && memcmp(lines->text, BYTE_ORDER_MARK, mark) == 0) {
        lines->text += mark;
        lines->length -= mark;
    }
    return true;
}

/* Its closing quote, or else the line's last character. */
static const char *last_of_string(const char *opening)
{
    const char *at = opening + 1;
    while (*at && *at != '"')
        at += *at == '\\' && at[1] ? 2 : 1;
    return *at ? at : at - 1;
}

/* Measures the line without building anything, so that no line can exhaust memory. */
static nt_lines_state judge_shape(const char *text)
{
    long depth = 0;
    size_t values = 0;
    for (; *text; text++) {
        if (*text == '"')
            text = last_of_string(text);
        else if (*text == ']' || *text == '}')
            depth--;
        else if ((*text == '[' || *text == '{') && ++depth > MOST_DEPTH)
            return NT_LINES_TOO_DEEP;
        else if ((*text == ',' || *text == '[' || *text == '{') && ++values > MOST_VALUES)
            return NT_LINES_TOO_FULL;
    }
    return NT_LINES_SOUND;
}

static size_t occurrences(const char *text, char wanted, size_t most)
{
    size_t count = 0;
    for (; count < most && (text = strchr(text, wanted)); text++)
        count++;
    return count;
}

/* Most lines have too few brackets to be too deep, which is far quicker to tell. */
static bool is_surely_sound(const nt_lines *lines)
{
    size_t brackets =
        occurrences(lines->text, '{', MOST_DEPTH) + occurrences(lines->text, '[', MOST_DEPTH);
    return brackets < MOST_DEPTH && lines->length <= MOST_VALUES;
}

static nt_lines_state judge_line(const nt_lines *lines)
{
    if (lines->place.lines > MOST_LINES)
        return NT_LINES_TOO_MANY;
    if (lines->length > (size_t)MOST_MEGABYTES << 20)
        return NT_LINES_TOO_LONG;
    return is_surely_sound(lines) ? NT_LINES_SOUND : judge_shape(lines->text);
}

bool nt_lines_next(nt_lines *lines)
{
    while (lines->state == NT_LINES_SOUND && cut_line(lines)) {
        nt_lines_state excess = judge_line(lines);
        if (excess != NT_LINES_SOUND)
            lines->state = excess;
        else if (lines->length && strspn(lines->text, " \t\r") != lines->length)
            return true;
    }
    return false;
}

static struct obstack *parsed_values;

static void *allocate_value(size_t bytes)
{
    return obstack_alloc(parsed_values, bytes);
}

static void leave_value(void *value)
{
    (void)value;
}

/* A line's values are freed all at once: one by one, that would take as long as parsing them. */
const cJSON *nt_lines_parse(nt_lines *lines)
{
    if (strlen(lines->text) != lines->length)
        return NULL;
    parsed_values = &lines->values;
    obstack_free(parsed_values, lines->first_value);
    cJSON_InitHooks(&(cJSON_Hooks){allocate_value, leave_value});
    const cJSON *value = cJSON_ParseWithOpts(lines->text, NULL, true);
    cJSON_InitHooks(NULL);
    return value;
}

static bool refuse(const nt_lines *lines, const char *excess, uint64_t limit, const char *unit,
                   nt_error *error)
{
    return nt_fail(error,
                   "%s:%" PRIu64 " %s %s %s, the most that nantrace reads; cut the file before "
                   "that line, or move it away if it is no trace",
                   lines->path, lines->place.lines, excess, nt_say_count(limit).text, unit);
}

bool nt_lines_close(nt_lines *lines, nt_error *error)
{
    gzclose(lines->source);
    free(lines->buffer);
    obstack_free(&lines->values, NULL);
    switch (lines->state) {
    case NT_LINES_UNREADABLE:
        return nt_fail(error, "cannot read %s: %s; check its disk", lines->path,
                       strerror(lines->error));
    case NT_LINES_TOO_LONG:
        return refuse(lines, "is longer than", MOST_MEGABYTES, "MiB", error);
    case NT_LINES_TOO_DEEP:
        return refuse(lines, "is nested deeper than", MOST_DEPTH, "levels", error);
    case NT_LINES_TOO_FULL:
        return refuse(lines, "holds more than", MOST_VALUES, "values", error);
    case NT_LINES_TOO_MANY:
        return refuse(lines, "lies beyond", MOST_LINES, "lines", error);
    default:
        return true;
    }
}
