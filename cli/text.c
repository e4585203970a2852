/* Messages and strings. */
#include "cli/text.h"

#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    LONGEST_CANDIDATE = 32,
    MOST_TYPOS = 2,
};

void *allocated(void *memory)
{
    if (!memory) {
        fputs("nantrace: out of memory\n", stderr);
        exit(EXIT_TROUBLE);
    }
    return memory;
}

static char *formatted_from_list(const char *format, va_list arguments)
{
    char *text;
    return allocated(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *formatted(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = formatted_from_list(format, arguments);
    va_end(arguments);
    return text;
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *message = formatted_from_list(format, arguments);
    va_end(arguments);

    /* In one write, so that the traced program's output cannot split the line. */
    fprintf(stderr, "nantrace: %s\n", message);
    free(message);
}

bool is_one_of(const char *word, const char *const *words)
{
    for (; *words; words++) {
        if (strcmp(word, *words) == 0)
            return true;
    }
    return false;
}

/* Levenshtein's distance, a row at a time. */
static size_t edit_distance(const char *typed, const char *candidate)
{
    size_t length = strnlen(candidate, LONGEST_CANDIDATE);
    size_t row[LONGEST_CANDIDATE + 1] = {0};
    for (size_t column = 0; column <= length; column++)
        row[column] = column;

    for (; *typed; typed++) {
        size_t diagonal = row[0]++;
        for (size_t column = 1; column <= length; column++) {
            size_t by_replacing = diagonal + (*typed != candidate[column - 1]);
            diagonal = row[column];
            row[column] = MIN(by_replacing, MIN(row[column], row[column - 1]) + 1);
        }
    }
    return row[length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = edit_distance(suggestion->typed, candidate);
    bool is_near = distance <= MOST_TYPOS && distance < strlen(suggestion->typed);
    if (is_near && (!suggestion->word || distance < suggestion->distance)) {
        suggestion->word = candidate;
        suggestion->distance = distance;
    }
}
