/* Messages and strings. */
#ifndef NT_CLI_TEXT_H
#define NT_CLI_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array)       (sizeof(array) / sizeof((array)[0]))

/* Writes "nantrace: ", the message and a newline to stderr. */
void say(const char *format, ...) PRINTF_LIKE(1);

/* Returns `memory`, or ends the process with a message if it is NULL. */
void *allocated(void *memory) __attribute__((returns_nonnull));

/* A new string, which the caller frees. */
char *formatted(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));

/* Whether `word` is in a list that ends with NULL. */
bool is_one_of(const char *word, const char *const *words);

/* The search for the word that was most likely meant. Set `typed`, then offer each candidate. */
struct suggestion {
    const char *typed;
    const char *word; /* NULL while none is near enough */
    size_t distance;
};

void suggestion_consider(struct suggestion *suggestion, const char *candidate);

#endif
