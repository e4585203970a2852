/* Turns a kernel's text into instructions. The functions that it calls are parsed in place, at
 * each call, so the result is one flat program whose lanes reconverge in the order of the text. */
#ifndef SIM_PTX_PARSER_H
#define SIM_PTX_PARSER_H

#include "tests/sim/ptx/module.h"

typedef struct {
    token name;
    enum {
        SYMBOL_REGISTER,
        SYMBOL_PREDICATE,
        SYMBOL_ADDRESS,
        SYMBOL_DYNAMIC_SHARED,
        SYMBOL_BRANCH_TARGETS,
    } kind;
    uint64_t value;    /* the first register's index, or the address */
    uint32_t count;    /* of the registers declared by `name<count>`; else 0 */
    state_space space; /* of an address */
    const char *text;  /* of branch targets */
} symbol;

/* A label, or a branch that wants one, and the index of its instruction. */
typedef struct {
    token name;
    uint32_t position;
} label;

typedef struct {
    uint64_t value;
    bool after_static_shared; /* the value is an offset from there, which is known only at last */
} constant;

typedef struct {
    const char *declared_at;
    uint32_t offset;
} shared_placement;

/* A function whose body is being parsed. */
typedef struct frame {
    const module_function *function;
    const struct frame *caller;
    size_t first_symbol;
} frame;

typedef struct {
    ptx_module *module;
    ptx_kernel *kernel;
    arena *scratch;
    lexer input;
    const frame *frame;
    uint32_t dynamic_shared_alignment;
    LIST(instruction) code;
    LIST(constant) constants;
    LIST(symbol) symbols; /* innermost last */
    LIST(label) labels, branches;
    LIST(shared_placement) shared;
} parser;

/* kernel.c. The kernel belongs to the module; `scratch` may be freed afterwards. */
ptx_kernel *parse_kernel(ptx_module *module, const module_function *function, arena *scratch);

/* statements.c */
void parse_body(parser *p, const frame *callee);
void emit(parser *p, token opcode, instruction *in);
void emit_unsupported(parser *p, instruction *in);

/* calls.c */
void parse_call(parser *p, instruction *in);

/* operands.c. Returns false if an operand is of a kind that is not written. */
bool parse_operands(parser *p, instruction *in);
bool parse_operand(parser *p, instruction *in, operand *result);
operand constant_operand(parser *p, constant wanted);

/* symbols.c */
void add_symbol(parser *p, symbol declared);
void declare_registers(parser *p);
void declare_variable(parser *p);
bool find_symbol(parser *p, token name, symbol *found);

#endif
