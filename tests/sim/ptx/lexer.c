/* Splits PTX text into tokens: words, numbers, strings and single marks. */
#include "tests/sim/ptx/lexer.h"

#include <stdlib.h>

#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/floats.h"

enum {
    LONGEST_QUOTE = 160
};

/* Not <ctype.h>, whose answers depend on the program's locale. */
static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool starts_name(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$' || c == '%';
}

static bool is_in_word(char c)
{
    return starts_name(c) || is_digit(c) || c == '.';
}

/* Returns `at` itself if no comment starts there. */
static const char *skip_comment(const char *at)
{
    if (at[0] == '/' && at[1] == '/')
        return strchrnul(at, '\n');
    if (at[0] == '/' && at[1] == '*') {
        const char *end = strstr(at + 2, "*/");
        return end ? end + 2 : at + strlen(at);
    }
    return at;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        while (*at == ' ' || *at == '\t' || *at == '\n' || *at == '\r')
            at++;
        const char *after = skip_comment(at);
        if (after == at)
            return at;
        at = after;
    }
}

static const char *token_end(const char *at)
{
    if (*at == '"') {
        const char *quote = strchrnul(at + 1, '"');
        return *quote ? quote + 1 : quote;
    }
    if (!is_in_word(*at))
        return *at ? at + 1 : at;
    while (is_in_word(*at) || (at[0] == ':' && at[1] == ':'))
        at += *at == ':' ? 2 : 1;
    return at;
}

token token_of(const char *text)
{
    return (token){text, (int)strlen(text)};
}

token token_split(token *word)
{
    const char *dot = memchr(word->text, '.', word->length);
    token part = {word->text, dot ? (int)(dot - word->text) : word->length};
    int used = part.length + (dot != NULL);

    *word = (token){word->text + used, word->length - used};
    return part;
}

int statement_length(const char *text)
{
    size_t length = strcspn(text, ";\n");

    return length < LONGEST_QUOTE ? (int)length : LONGEST_QUOTE;
}

lexer lexer_at(const char *text)
{
    const char *start = skip_blanks(text);

    return (lexer){{start, (int)(token_end(start) - start)}};
}

void lexer_fail(const lexer *input, const char *expected)
{
    ptx_fail(PTX_UNSUPPORTED, "cannot parse the PTX: expected %s at `%.*s`", expected,
             statement_length(input->next.text), input->next.text);
}

token lexer_take(lexer *input)
{
    token taken = input->next;

    if (taken.length == 0)
        lexer_fail(input, "more text");
    *input = lexer_at(taken.text + taken.length);
    return taken;
}

token lexer_take_name(lexer *input)
{
    if (!starts_name(*input->next.text))
        lexer_fail(input, "a name");
    return lexer_take(input);
}

bool lexer_accept(lexer *input, const char *text)
{
    if (!token_is(input->next, text))
        return false;
    lexer_take(input);
    return true;
}

void lexer_expect(lexer *input, const char *text)
{
    if (!lexer_accept(input, text))
        lexer_fail(input, text);
}

bool lexer_at_directive(const lexer *input)
{
    return *input->next.text == '.';
}

bool lexer_at_number(const lexer *input)
{
    return is_digit(*input->next.text) || *input->next.text == '-';
}

static numeral read_magnitude(token word, char **end)
{
    const char *prefix = word.text[0] == '0' ? word.text + 1 : "";

    if (*prefix == 'f' || *prefix == 'F')
        return (numeral){NUMBER_F32, strtoull(prefix + 1, end, 16)};
    if (*prefix == 'd' || *prefix == 'D')
        return (numeral){NUMBER_F64, strtoull(prefix + 1, end, 16)};
    if (*prefix == 'b' || *prefix == 'B')
        return (numeral){NUMBER_INTEGER, strtoull(prefix + 1, end, 2)};
    if (memchr(word.text, '.', word.length))
        return (numeral){NUMBER_F64, f64_bits(strtod(word.text, end))};
    return (numeral){NUMBER_INTEGER, strtoull(word.text, end, 0)};
}

numeral lexer_take_number(lexer *input)
{
    bool negative = lexer_accept(input, "-");
    char *end;

    if (!is_digit(*input->next.text))
        lexer_fail(input, "a number");
    numeral value = read_magnitude(input->next, &end);
    *input = lexer_at(end + (*end == 'U'));

    if (negative && value.kind == NUMBER_INTEGER)
        value.bits = -value.bits;
    else if (negative)
        value.bits ^= 1ULL << (value.kind == NUMBER_F32 ? 31 : 63);
    return value;
}

uint32_t lexer_take_count(lexer *input)
{
    lexer before = *input;
    numeral value = lexer_take_number(input);

    if (value.kind != NUMBER_INTEGER || value.bits > INT32_MAX)
        lexer_fail(&before, "a count");
    return (uint32_t)value.bits;
}

int64_t lexer_take_offset(lexer *input)
{
    if (lexer_accept(input, "+") || token_is(input->next, "-"))
        return (int64_t)lexer_take_number(input).bits;
    return 0;
}

void lexer_skip_line(lexer *input)
{
    *input = lexer_at(strchrnul(input->next.text, '\n'));
}

void lexer_skip_to(lexer *input, const char *marks)
{
    while (input->next.length != 1 || !strchr(marks, *input->next.text))
        lexer_take(input);
}

void lexer_skip_statement(lexer *input)
{
    lexer_skip_to(input, ";");
    lexer_take(input);
}

/* Nearly all of a large module passes through here, so this does not split it into tokens. */
void lexer_skip_block(lexer *input)
{
    const char *at = input->next.text;
    int depth = 0;

    do {
        at = strpbrk(at, "{}/\"");
        if (!at)
            lexer_fail(input, "an end to the block");
        depth += (*at == '{') - (*at == '}');
        const char *after = skip_comment(at);
        at = after == at ? token_end(at) : after;
    } while (depth > 0);
    *input = lexer_at(at);
}
