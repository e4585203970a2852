/* Parses the declaration of a variable or parameter. */
#ifndef SIM_PTX_DECLARATION_H
#define SIM_PTX_DECLARATION_H

#include "tests/sim/ptx/program.h"

typedef struct {
    token name; /* its place in the text also tells declarations of one name apart */
    state_space space;
    const data_type *type;
    uint32_t alignment;
    size_t bytes; /* 0 for `name[]` */
} declaration;

/* The space that a directive such as `.shared` declares in; SPACE_GENERIC for any other token. */
state_space declared_space(token directive);

/* Reads from the space to the last dimension: `.shared .align 4 .b8 tile[16][64]`. */
declaration parse_declaration(lexer *input);

/* Gives a declaration the next aligned offset in an area that is `*used` bytes long so far. */
uint32_t place_declaration(const declaration *declared, uint32_t *used);

#endif
