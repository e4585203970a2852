/* A module's functions and variables, by name. */
#ifndef SIM_PTX_MODULE_H
#define SIM_PTX_MODULE_H

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/declaration.h"

typedef struct {
    token name;
    bool is_kernel;
    const char *results; /* the `(` before a device function's name, or NULL */
    const char *header;  /* what follows the name */
    ptx_kernel *kernel;  /* once it has been parsed */
} module_function;

typedef struct {
    declaration declared;
    const char *initialiser; /* or NULL */
    uint64_t address;        /* 0 until it is first used */
} module_variable;

struct ptx_module {
    const void *image;
    ptx_memory memory;
    arena storage;
    bool indexed;
    LIST(module_function) functions; /* only those with a body */
    LIST(module_variable) variables;
};

/* index.c */

/* Lists the functions and variables, without parsing bodies or initialisers. */
void index_module(ptx_module *module);
module_function *module_find_function(ptx_module *module, token name);
module_variable *module_find_variable(ptx_module *module, token name);

/* variables.c */

/* Reads a declaration up to its `;`, noting where the initialiser is. */
module_variable parse_variable(lexer *input);

/* Allocates and initialises a global or constant variable at its first use. */
uint64_t variable_address(ptx_module *module, module_variable *variable);

#endif
