/* Parses calls. A device function's body takes the place of the call, and a function that the
 * driver supplies, such as vprintf, becomes one instruction. */
#include "tests/sim/ptx/parser.h"

/* The local addresses of a call's `.param` variables. */
typedef LIST(uint64_t) slot_list;

/* Reads any `(a, b)`. Returns false if one of them is not a `.param` variable. */
static bool parse_slots(parser *p, slot_list *slots)
{
    if (!lexer_accept(&p->input, "("))
        return true;
    while (!lexer_accept(&p->input, ")")) {
        symbol slot;

        if (!find_symbol(p, lexer_take(&p->input), &slot) || slot.space != SPACE_LOCAL)
            return false;
        LIST_APPEND(p->scratch, *slots, slot.value);
        lexer_accept(&p->input, ",");
    }
    return true;
}

/* Makes the parameters declared at `text` further names for the caller's slots. */
static void bind_parameters(parser *p, const char *text, const slot_list *slots, size_t *bound)
{
    lexer input = lexer_at(text ? text : "");

    if (!lexer_accept(&input, "("))
        return;
    while (!lexer_accept(&input, ")")) {
        if (*bound == slots->count)
            lexer_fail(&input, "no more parameters than the call has arguments");
        token name = parse_declaration(&input).name;
        add_symbol(p,
                   (symbol){name, SYMBOL_ADDRESS, slots->items[(*bound)++], .space = SPACE_LOCAL});
        lexer_accept(&input, ",");
    }
}

static void inline_call(parser *p, instruction *in, const module_function *function,
                        const slot_list *slots)
{
    frame callee = {function, p->frame, p->symbols.count};
    size_t position = p->code.count;
    size_t bound = 0;

    if (in->guard.is_predicate) {
        in->guard.negated = !in->guard.negated;
        emit(p, token_of("bra"), in);
    }
    bind_parameters(p, function->results, slots, &bound);
    bind_parameters(p, function->header, slots, &bound);
    parse_body(p, &callee);
    if (in->guard.is_predicate)
        p->code.items[position].target = (uint32_t)p->code.count;
}

static void emit_builtin(parser *p, instruction *in, token name, const slot_list *slots)
{
    for (size_t i = 0; i < slots->count && i < MAX_OPERANDS; i++)
        in->operands[in->operand_count++] =
            constant_operand(p, (constant){.value = slots->items[i]});
    emit(p, name, in);
}

static bool is_recursive(const parser *p, const module_function *function)
{
    for (const frame *outer = p->frame; outer; outer = outer->caller)
        if (outer->function == function)
            return true;
    return false;
}

/* Reads `(result), name, (arguments)`. Recursion and calls through pointers are not written. */
void parse_call(parser *p, instruction *in)
{
    slot_list slots = {0};

    if (!parse_slots(p, &slots)) {
        emit_unsupported(p, in);
        return;
    }
    lexer_accept(&p->input, ",");
    token name = lexer_take_name(&p->input);
    const module_function *function = module_find_function(p->module, name);
    lexer_accept(&p->input, ",");

    if (!parse_slots(p, &slots) || is_recursive(p, function))
        emit_unsupported(p, in);
    else if (function)
        inline_call(p, in, function, &slots);
    else
        emit_builtin(p, in, name, &slots);
}
