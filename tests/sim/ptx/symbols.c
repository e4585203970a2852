/* The names in scope while a kernel is parsed, and the places that they stand for. */
#include "tests/sim/ptx/parser.h"

enum {
    MAX_REGISTERS = 1 << 22
};

void add_symbol(parser *p, symbol declared)
{
    LIST_APPEND(p->scratch, p->symbols, declared);
}

/* Reads `.reg .b32 %r<12>, other;`. */
void declare_registers(parser *p)
{
    bool predicates = false;

    while (lexer_at_directive(&p->input))
        for (token rest = lexer_take(&p->input); rest.length > 0;)
            predicates |= token_is(token_split(&rest), "pred");
    do {
        symbol declared = {.name = lexer_take_name(&p->input),
                           .kind = predicates ? SYMBOL_PREDICATE : SYMBOL_REGISTER,
                           .value = p->kernel->register_count};

        if (lexer_accept(&p->input, "<")) {
            declared.count = lexer_take_count(&p->input);
            lexer_expect(&p->input, ">");
        }
        p->kernel->register_count += declared.count ? declared.count : 1;
        if (p->kernel->register_count > MAX_REGISTERS)
            lexer_fail(&p->input, "fewer registers");
        add_symbol(p, declared);
    } while (lexer_accept(&p->input, ","));
    lexer_expect(&p->input, ";");
}

/* A shared variable has one place, however often the function that declares it is called. */
static uint32_t shared_offset(parser *p, const declaration *declared)
{
    for (size_t i = 0; i < p->shared.count; i++)
        if (p->shared.items[i].declared_at == declared->name.text)
            return p->shared.items[i].offset;

    uint32_t offset = place_declaration(declared, &p->kernel->signature.static_shared_bytes);
    LIST_APPEND(p->scratch, p->shared, (shared_placement){declared->name.text, offset});
    return offset;
}

static symbol place_variable(parser *p, module_variable *variable)
{
    const declaration *declared = &variable->declared;
    symbol placed = {.name = declared->name, .kind = SYMBOL_ADDRESS, .space = declared->space};

    if (declared->space == SPACE_SHARED && declared->bytes == 0) {
        placed.kind = SYMBOL_DYNAMIC_SHARED;
        if (declared->alignment > p->dynamic_shared_alignment)
            p->dynamic_shared_alignment = declared->alignment;
    } else if (declared->space == SPACE_SHARED) {
        placed.value = shared_offset(p, declared);
    } else if (declared->space == SPACE_LOCAL || declared->space == SPACE_PARAM) {
        /* The arguments of calls are kept in local memory. */
        placed.space = SPACE_LOCAL;
        placed.value = place_declaration(declared, &p->kernel->local_bytes);
    } else {
        placed.value = variable_address(p->module, variable);
    }
    return placed;
}

void declare_variable(parser *p)
{
    module_variable variable = parse_variable(&p->input);

    add_symbol(p, place_variable(p, &variable));
}

/* Whether `name` is `%r7`, say, where `%r<12>` was declared. */
static bool is_numbered(const symbol *declared, token name, uint32_t *index)
{
    int prefix = declared->name.length;

    if (name.length <= prefix || memcmp(name.text, declared->name.text, prefix) != 0)
        return false;
    uint64_t value = 0;
    for (int i = prefix; i < name.length; i++) {
        unsigned digit = (unsigned)name.text[i] - '0';

        value = 10 * value + digit;
        if (digit > 9 || value >= declared->count)
            return false;
    }
    *index = (uint32_t)value;
    return true;
}

bool find_symbol(parser *p, token name, symbol *found)
{
    for (size_t i = p->symbols.count; i-- > p->frame->first_symbol;) {
        const symbol *declared = &p->symbols.items[i];
        uint32_t index = 0;

        if (declared->count ? is_numbered(declared, name, &index)
                            : tokens_equal(declared->name, name)) {
            *found = *declared;
            found->value += index;
            return true;
        }
    }

    module_variable *variable = module_find_variable(p->module, name);
    if (variable)
        *found = place_variable(p, variable);
    return variable != NULL;
}
