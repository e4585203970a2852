/* Parses a kernel's header, and puts the finished program together. */
#include "tests/sim/ptx/decode.h"
#include "tests/sim/ptx/parser.h"
#include "tests/sim/ptx/specials.h"

enum {
    DEFAULT_MAX_THREADS = 1024,
    LEAST_SHARED_ALIGNMENT = 16,
    LOCAL_ALIGNMENT = 16
};

static void parse_parameters(parser *p)
{
    ptx_signature *signature = &p->kernel->signature;
    LIST(ptx_param) params = {0};

    if (!lexer_accept(&p->input, "("))
        return;
    while (!lexer_accept(&p->input, ")")) {
        declaration declared = parse_declaration(&p->input);
        uint32_t offset = place_declaration(&declared, &signature->param_bytes);

        LIST_APPEND(&p->module->storage, params, (ptx_param){offset, (uint32_t)declared.bytes});
        add_symbol(p, (symbol){declared.name, SYMBOL_ADDRESS, PARAM_WINDOW + offset,
                               .space = SPACE_PARAM});
        lexer_accept(&p->input, ",");
    }
    signature->params = params.items;
    signature->param_count = (uint32_t)params.count;
}

static uint32_t parse_max_threads(lexer *input)
{
    while (!token_is(input->next, "{")) {
        token directive = lexer_take(input);
        uint32_t threads = 1;

        if (!token_is(directive, ".maxntid") && !token_is(directive, ".reqntid"))
            continue;
        do
            threads *= lexer_take_count(input);
        while (lexer_accept(input, ","));
        return threads;
    }
    return DEFAULT_MAX_THREADS;
}

static row *spread_constants(const parser *p)
{
    row *rows = arena_allocate(&p->module->storage, p->constants.count * sizeof(row));

    for (size_t i = 0; i < p->constants.count; i++) {
        constant value = p->constants.items[i];
        uint64_t base = value.after_static_shared ? p->kernel->dynamic_shared_start : 0;

        for (int lane = 0; lane < WARP_SIZE; lane++)
            rows[i][lane] = base + value.value;
    }
    return rows;
}

static void finish_kernel(const parser *p)
{
    ptx_kernel *kernel = p->kernel;
    size_t code_bytes = p->code.count * sizeof(instruction);

    kernel->local_bytes = (uint32_t)align_up(kernel->local_bytes, LOCAL_ALIGNMENT);
    kernel->dynamic_shared_start =
        (uint32_t)align_up(kernel->signature.static_shared_bytes, p->dynamic_shared_alignment);
    kernel->constants = spread_constants(p);
    kernel->code =
        memcpy(arena_allocate(&p->module->storage, code_bytes), p->code.items, code_bytes);
}

ptx_kernel *parse_kernel(ptx_module *module, const module_function *function, arena *scratch)
{
    ptx_kernel *kernel = arena_allocate(&module->storage, sizeof *kernel);
    parser p = {module, kernel, scratch, lexer_at(function->header),
                .dynamic_shared_alignment = LEAST_SHARED_ALIGNMENT};
    frame outermost = {.function = function};
    instruction last = blank_instruction("exit");

    kernel->name = function->name;
    kernel->memory = &module->memory;
    kernel->register_count = FIRST_SPECIAL_REGISTER + special_count();
    constant_operand(&p, (constant){0}); /* absent operands rely on this being the first */

    parse_parameters(&p);
    kernel->signature.max_threads = parse_max_threads(&p.input);
    parse_body(&p, &outermost);
    emit(&p, token_of("exit"), &last);
    finish_kernel(&p);
    return kernel;
}
