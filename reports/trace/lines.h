/* The lines of a trace's file, plain or gzipped, within the limits that docs/safety.md states. */
#ifndef NT_REPORTS_LINES_H
#define NT_REPORTS_LINES_H

#include <cjson/cJSON.h>
#include <obstack.h>

#include "reports/base/words.h"

typedef enum {
    NT_LINES_SOUND,
    NT_LINES_TORN,    /* its compressed data stops short */
    NT_LINES_CORRUPT, /* or makes no sense from here on */
    NT_LINES_UNREADABLE,
    NT_LINES_TOO_LONG,
    NT_LINES_TOO_DEEP,
    NT_LINES_TOO_FULL,
    NT_LINES_TOO_MANY,
} nt_lines_state;

/* A place between two lines. In a gzipped file, the bytes are those that it unpacks to. */
typedef struct {
    uint64_t bytes, lines;
} nt_lines_place;

typedef struct {
    char *text; /* the current line, without its newline or a byte order mark */
    size_t length;
    bool whole;           /* it had a newline */
    nt_lines_place place; /* just after it */
    nt_lines_state state;

    const char *path;
    struct gzFile_s *source;
    int error;
    char *buffer;
    size_t capacity, start, end;
    struct obstack values; /* holds what was last parsed */
    void *first_value;
} nt_lines;

bool nt_lines_open(nt_lines *lines, const char *path, nt_lines_place from, nt_error *error);

/* Goes to the next line that is not blank. False at the end, or if `state` is no longer sound. */
bool nt_lines_next(nt_lines *lines);

/* The current line's value, which lasts until the next is parsed; NULL if it is not JSON. */
const cJSON *nt_lines_parse(nt_lines *lines);

/* Fails if the file could not be read, or broke a limit. */
bool nt_lines_close(nt_lines *lines, nt_error *error);

#endif
