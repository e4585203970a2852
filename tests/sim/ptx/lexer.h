/* Splits PTX text into tokens: words, numbers, strings and single marks. */
#ifndef SIM_PTX_LEXER_H
#define SIM_PTX_LEXER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A piece of the text. A word keeps its dots, so `ld.global.f32` and `%tid.x` are one each. */
typedef struct {
    const char *text;
    int length; /* 0 at the end of the text */
} token;

typedef struct {
    token next;
} lexer;

typedef struct {
    enum {
        NUMBER_INTEGER,
        NUMBER_F32,
        NUMBER_F64
    } kind;
    uint64_t bits;
} numeral;

static inline bool token_is(token word, const char *text)
{
    return word.text[0] == text[0] && strncmp(word.text, text, word.length) == 0 &&
           text[word.length] == '\0';
}

static inline bool tokens_equal(token a, token b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

token token_of(const char *text);

/* Removes and returns what comes before the next dot: `ld` of `ld.f32`, then `f32`. */
token token_split(token *word);

/* The length of the statement that starts at `text`, as far as a message should quote it. */
int statement_length(const char *text);

lexer lexer_at(const char *text);
token lexer_take(lexer *input);
token lexer_take_name(lexer *input);
numeral lexer_take_number(lexer *input);
uint32_t lexer_take_count(lexer *input);
int64_t lexer_take_offset(lexer *input); /* `+4`, `+-4`, `-4`, or nothing */

bool lexer_accept(lexer *input, const char *text);
void lexer_expect(lexer *input, const char *text);
bool lexer_at_directive(const lexer *input);
bool lexer_at_number(const lexer *input);

void lexer_skip_line(lexer *input);
void lexer_skip_to(lexer *input, const char *marks); /* to the first of these characters */
void lexer_skip_statement(lexer *input);
void lexer_skip_block(lexer *input); /* from a `{` to beyond its `}` */

_Noreturn void lexer_fail(const lexer *input, const char *expected);

#endif
