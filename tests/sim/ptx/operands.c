/* Parses an instruction's operands into rows of registers and constants. */
#include "tests/sim/ptx/parser.h"
#include "tests/sim/ptx/specials.h"

operand constant_operand(parser *p, constant wanted)
{
    size_t index = 0;

    while (index < p->constants.count &&
           (p->constants.items[index].value != wanted.value ||
            p->constants.items[index].after_static_shared != wanted.after_static_shared))
        index++;
    if (index == p->constants.count)
        LIST_APPEND(p->scratch, p->constants, wanted);
    return (operand){.bank = BANK_CONSTANTS, .index = index};
}

static operand literal_operand(parser *p, const instruction *in)
{
    const data_type *type = in->source_type == &no_type ? in->type : in->source_type;

    return constant_operand(p,
                            (constant){.value = number_bits(lexer_take_number(&p->input), type)});
}

static operand symbol_operand(parser *p, const symbol *named)
{
    if (named->kind == SYMBOL_REGISTER || named->kind == SYMBOL_PREDICATE)
        return (operand){.bank = BANK_REGISTERS,
                         .index = named->value,
                         .is_predicate = named->kind == SYMBOL_PREDICATE};
    return constant_operand(p, (constant){named->value + lexer_take_offset(&p->input),
                                          named->kind == SYMBOL_DYNAMIC_SHARED});
}

static bool predefined_operand(parser *p, instruction *in, token name, operand *result)
{
    int special = find_special(name);

    if (special >= 0) {
        p->kernel->specials_used |= 1ULL << special;
        *result = (operand){.bank = BANK_REGISTERS, .index = FIRST_SPECIAL_REGISTER + special};
    } else if (token_is(name, "_")) {
        *result = (operand){.bank = BANK_REGISTERS, .index = REGISTER_SINK};
    } else if (token_is(name, "WARP_SZ")) {
        *result = constant_operand(p, (constant){.value = WARP_SIZE});
    } else if (is_clock(name)) {
        in->reads_clock = true;
    } else {
        return false;
    }
    return true;
}

bool parse_operand(parser *p, instruction *in, operand *result)
{
    bool negated = lexer_accept(&p->input, "!");
    symbol named;

    if (lexer_at_number(&p->input)) {
        *result = literal_operand(p, in);
        return true;
    }
    token name = lexer_take_name(&p->input);
    if (!find_symbol(p, name, &named))
        return predefined_operand(p, in, name, result);
    *result = symbol_operand(p, &named);
    result->negated = negated;
    return true;
}

static bool append_operand(parser *p, instruction *in)
{
    return in->operand_count < MAX_OPERANDS &&
           parse_operand(p, in, &in->operands[in->operand_count++]);
}

/* Reads `base+offset]`. A variable's name says which space is meant, if the opcode does not. */
static bool parse_address(parser *p, instruction *in, int64_t *offset)
{
    symbol named;

    if (in->space == SPACE_GENERIC && find_symbol(p, p->input.next, &named))
        in->space = named.space;
    if (!append_operand(p, in))
        return false;
    *offset = lexer_take_offset(&p->input);
    return lexer_accept(&p->input, "]");
}

static bool parse_vector(parser *p, instruction *in)
{
    in->unpacks |= in->operand_count == 0;
    do {
        if (!append_operand(p, in))
            return false;
    } while (lexer_accept(&p->input, ","));
    return lexer_accept(&p->input, "}");
}

bool parse_operands(parser *p, instruction *in)
{
    size_t addresses = 0;
    bool known;

    if (token_is(p->input.next, ";"))
        return true;
    do {
        if (lexer_accept(&p->input, "["))
            known = addresses < COUNT_OF(in->offsets) &&
                    parse_address(p, in, &in->offsets[addresses++]);
        else if (lexer_accept(&p->input, "{"))
            known = parse_vector(p, in);
        else
            known = append_operand(p, in);
        if (known && lexer_accept(&p->input, "|"))
            known = parse_operand(p, in, &in->second_result);
    } while (known && lexer_accept(&p->input, ","));
    return known && token_is(p->input.next, ";");
}
