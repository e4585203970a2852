/* Gives global and constant variables their memory and first values. */
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/module.h"

static size_t count_elements(lexer input)
{
    size_t count = 1;

    while (!token_is(input.next, ";"))
        count += token_is(lexer_take(&input), ",");
    return count;
}

module_variable parse_variable(lexer *input)
{
    module_variable variable = {.declared = parse_declaration(input)};

    if (lexer_accept(input, "=")) {
        variable.initialiser = input->next.text;
        if (variable.declared.bytes == 0)
            variable.declared.bytes = count_elements(*input) * variable.declared.type->bits / 8;
        if (token_is(input->next, "{"))
            lexer_skip_block(input);
        else
            lexer_skip_to(input, ";");
    }
    lexer_expect(input, ";");
    return variable;
}

/* Reads `name` or `generic(name)`, and any offset. A function's address is 0: none can be called
 * through a pointer. */
static uint64_t parse_address(ptx_module *module, lexer *input)
{
    bool is_generic = lexer_accept(input, "generic") && lexer_accept(input, "(");
    module_variable *variable = module_find_variable(module, lexer_take_name(input));

    if (is_generic)
        lexer_expect(input, ")");
    return (variable ? variable_address(module, variable) : 0) + lexer_take_offset(input);
}

static uint64_t parse_element(ptx_module *module, lexer *input, const data_type *type)
{
    if (!lexer_at_number(input))
        return parse_address(module, input);

    uint64_t value = number_bits(lexer_take_number(input), type);
    if (value == 0 || !lexer_accept(input, "("))
        return value;

    /* `0xFF00(name)` selects one byte of an address. */
    uint64_t selected = (parse_element(module, input, type) & value) >> __builtin_ctzll(value);
    lexer_expect(input, ")");
    return selected;
}

static void initialise(ptx_module *module, const module_variable *variable, uint8_t *bytes)
{
    size_t element_bytes = variable->declared.type->bits / 8;
    size_t offset = 0;
    lexer input = lexer_at(variable->initialiser);

    while (!lexer_accept(&input, ";")) {
        if (lexer_accept(&input, ",") || lexer_accept(&input, "{") || lexer_accept(&input, "}"))
            continue;
        if (offset + element_bytes > variable->declared.bytes)
            lexer_fail(&input, "no more elements");
        uint64_t value = parse_element(module, &input, variable->declared.type);
        memcpy(bytes + offset, &value, element_bytes);
        offset += element_bytes;
    }
}

uint64_t variable_address(ptx_module *module, module_variable *variable)
{
    const declaration *declared = &variable->declared;
    ptx_span span;

    if (variable->address)
        return variable->address;

    uint64_t address = module->memory.allocate(declared->bytes ? declared->bytes : 1);
    if (!address || !module->memory.find(address, &span))
        ptx_fail(PTX_ILLEGAL_ADDRESS, "the device has no memory for %.*s", declared->name.length,
                 declared->name.text);
    variable->address = address;
    if (variable->initialiser)
        initialise(module, variable, span.bytes + (address - span.start));
    return address;
}
