/* Messages and strings. */
#include "cli/text.h"

#include "cli/command.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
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

/* The fewest letters added, dropped, changed or swapped; anything over `limit` means too many. */
static size_t count_typos(const char *typed, const char *meant, size_t limit)
{
    while (*typed && *typed == *meant) {
        typed++;
        meant++;
    }
    if (!*typed || !*meant)
        return strlen(typed) + strlen(meant);
    if (limit == 0)
        return 1;

    size_t if_added = count_typos(typed + 1, meant, limit - 1);
    size_t if_dropped = count_typos(typed, meant + 1, limit - 1);
    size_t span = typed[0] == meant[1] && typed[1] == meant[0] ? 2 : 1;
    size_t if_changed = count_typos(typed + span, meant + span, limit - 1);
    return 1 + MIN(if_changed, MIN(if_added, if_dropped));
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
    size_t distance = count_typos(suggestion->typed, candidate, MOST_TYPOS);
    bool is_near = distance <= MOST_TYPOS && distance < strlen(suggestion->typed);
    if (is_near && (!suggestion->word || distance < suggestion->distance)) {
        suggestion->word = candidate;
        suggestion->distance = distance;
    }
}
