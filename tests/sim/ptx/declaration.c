/* Parses the declaration of a variable or parameter. */
#include "tests/sim/ptx/declaration.h"

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/error.h"

enum {
    LARGEST_AREA = 1 << 20
}; /* more than a device has of shared, local or parameter space */

#define LARGEST_VARIABLE UINT32_MAX

static const struct {
    const char *directive;
    state_space space;
} spaces[] = {
    {".global", SPACE_GLOBAL}, {".const", SPACE_CONST}, {".shared", SPACE_SHARED},
    {".local", SPACE_LOCAL},   {".param", SPACE_PARAM},
};

state_space declared_space(token directive)
{
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        if (token_is(directive, spaces[i].directive))
            return spaces[i].space;
    return SPACE_GENERIC;
}

/* Reads the directives before the name, and returns the vector length among them. */
static unsigned parse_attributes(lexer *input, declaration *declared)
{
    unsigned vector_length = 1;
    bool about_pointee = false;

    while (lexer_at_directive(input)) {
        for (token rest = lexer_take(input); rest.length > 0;) {
            token attribute = token_split(&rest);
            const data_type *type = find_type(attribute);

            if (type) {
                declared->type = type;
            } else if (token_is(attribute, "ptr")) {
                about_pointee = true;
            } else if (token_is(attribute, "align")) {
                uint32_t alignment = lexer_take_count(input);
                declared->alignment = about_pointee ? declared->alignment : alignment;
            } else if (token_is(attribute, "v2") || token_is(attribute, "v4")) {
                vector_length = attribute.text[1] - '0';
            } else if (token_is(attribute, "attribute")) {
                lexer_skip_to(input, ")");
                lexer_take(input);
            }
        }
    }
    return vector_length;
}

declaration parse_declaration(lexer *input)
{
    declaration declared = {.space = declared_space(input->next), .type = &no_type};

    declared.bytes = parse_attributes(input, &declared);
    declared.bytes *= align_up(declared.type->bits, 8) / 8;
    if (declared.alignment == 0)
        declared.alignment = (uint32_t)declared.bytes;
    declared.name = lexer_take_name(input);

    while (lexer_accept(input, "[")) {
        declared.bytes *= lexer_at_number(input) ? lexer_take_count(input) : 0;
        if (declared.bytes > LARGEST_VARIABLE)
            lexer_fail(input, "a smaller array");
        lexer_expect(input, "]");
    }
    return declared;
}

uint32_t place_declaration(const declaration *declared, uint32_t *used)
{
    size_t offset = align_up(*used, declared->alignment);

    if (offset + declared->bytes > LARGEST_AREA)
        ptx_fail(PTX_UNSUPPORTED, "%.*s does not fit in its state space", declared->name.length,
                 declared->name.text);
    *used = (uint32_t)(offset + declared->bytes);
    return (uint32_t)offset;
}
