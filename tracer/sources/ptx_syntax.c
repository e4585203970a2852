#include "tracer/sources/ptx_syntax.h"

#include <string.h>

#define SPACES       " \t\r\n"
#define ENDS_OF_WORD SPACES ",;{}[]()+|!"

bool nt_ptx_find_kernel(const char *text, const char *name, nt_ptx_reader *reader)
{
    size_t length = strlen(name);
    for (const char *at = text; (at = strstr(at, ".entry"));) {
        at += strlen(".entry");
        at += strspn(at, SPACES);
        if (strncmp(at, name, length) != 0 || !strchr(SPACES "(", at[length]))
            continue;
        const char *body = strchr(at, '{');
        const char *end_of_parameters = strchr(at, ')');
        if (!body || !end_of_parameters)
            return false;
        /* A mere declaration ends there. */
        if (end_of_parameters[1 + strspn(end_of_parameters + 1, SPACES)] == ';')
            continue;
        *reader = (nt_ptx_reader){.at = body + 1, .depth = 1};
        return true;
    }
    return false;
}

static const char *skip_blanks(const char *at)
{
    for (;;) {
        at += strspn(at, SPACES);
        const char *end = strncmp(at, "/*", 2) == 0 ? strstr(at, "*/") : NULL;
        if (end)
            at = end + 2;
        else if (strncmp(at, "//", 2) == 0)
            at += strcspn(at, "\n");
        else
            return at;
    }
}

static const char *read_terms(const char *at, nt_ptx_instruction *instruction)
{
    nt_ptx_term term = {0};
    bool in_vector = false;
    instruction->count = 0;
    while (*(at = skip_blanks(at)) && *at != ';') {
        term.word = (nt_ptx_word){at, strcspn(at, ENDS_OF_WORD)};
        if (term.word.length && instruction->count < NT_PTX_MAX_TERMS)
            instruction->terms[instruction->count++] = term;
        if (*at == '{' || *at == '}')
            in_vector = *at == '{';
        if (*at == '[' || *at == ']')
            term.in_address = *at == '[';
        term.operand += *at == ',' && !in_vector && !term.in_address;
        at += term.word.length ? term.word.length : 1;
    }
    return at;
}

/* The length of what stands here, unless that is an instruction. */
static size_t other_than_instruction(nt_ptx_reader *reader)
{
    const char *at = reader->at;
    size_t length = strcspn(at, SPACES ";");
    switch (*at) {
    case '{':
        reader->depth++;
        reader->block++;
        return 1;
    case '}':
        reader->depth--;
        return 1;
    case ';':
        return 1;
    case '.': /* a directive: some end with their line, and some with a semicolon */
        return strcspn(at, ";\n");
    default:
        return *at == '@' || at[length - 1] == ':' ? length : 0;
    }
}

bool nt_ptx_next(nt_ptx_reader *reader, nt_ptx_instruction *instruction)
{
    while (reader->depth && *(reader->at = skip_blanks(reader->at))) {
        size_t skipped = other_than_instruction(reader);
        if (skipped) {
            reader->at += skipped;
            continue;
        }
        instruction->opcode = (nt_ptx_word){reader->at, strcspn(reader->at, SPACES ";{%")};
        reader->at = read_terms(reader->at + instruction->opcode.length, instruction);
        return true;
    }
    return false;
}

nt_ptx_word nt_ptx_take_part(nt_ptx_word *rest)
{
    const char *dot = memchr(rest->text, '.', rest->length);
    nt_ptx_word part = {rest->text, dot ? (size_t)(dot - rest->text) : rest->length};
    size_t taken = part.length + (dot != NULL);
    *rest = (nt_ptx_word){rest->text + taken, rest->length - taken};
    return part;
}

bool nt_ptx_is_among(nt_ptx_word word, const char *list)
{
    while (*list) {
        size_t length = strcspn(list, " ");
        if (length == word.length && memcmp(list, word.text, length) == 0)
            return true;
        list += length + (list[length] == ' ');
    }
    return false;
}
