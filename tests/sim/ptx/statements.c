/* Parses a function's body: its blocks, declarations, labels and instructions. */
#include <stdlib.h>

#include "tests/sim/ptx/decode.h"
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/parser.h"

/* What a device function's `ret` branches to. No label in the text can have this name. */
#define RETURN_LABEL "(return)"

void emit(parser *p, token opcode, instruction *in)
{
    choose_handler(opcode, in);
    LIST_APPEND(p->scratch, p->code, *in);
}

/* It fails only if it is reached. */
void emit_unsupported(parser *p, instruction *in)
{
    emit(p, token_of("(unsupported)"), in);
}

static void emit_branch(parser *p, instruction *in, token target)
{
    LIST_APPEND(p->scratch, p->branches, (label){target, (uint32_t)p->code.count});
    emit(p, token_of("bra"), in);
}

static void define_label(parser *p, token name)
{
    LIST_APPEND(p->scratch, p->labels, (label){name, (uint32_t)p->code.count});
}

static int compare_labels(const void *left, const void *right)
{
    token a = ((const label *)left)->name;
    token b = ((const label *)right)->name;

    return a.length != b.length ? a.length - b.length : memcmp(a.text, b.text, a.length);
}

/* Aims a block's branches at its labels, and forgets those. Other branches go further out. */
static void resolve_branches(parser *p, size_t first_label, size_t first_branch)
{
    size_t label_count = p->labels.count - first_label;
    size_t unresolved = first_branch;

    if (label_count == 0)
        return;
    label *labels = &p->labels.items[first_label];
    qsort(labels, label_count, sizeof *labels, compare_labels);

    for (size_t i = first_branch; i < p->branches.count; i++) {
        label branch = p->branches.items[i];
        const label *found = bsearch(&branch, labels, label_count, sizeof *labels, compare_labels);

        if (found)
            p->code.items[branch.position].target = found->position;
        else
            p->branches.items[unresolved++] = branch;
    }
    p->branches.count = unresolved;
    p->labels.count = first_label;
}

/* A `brx` is followed by a `bra` for each target, and its own target is the end of those. */
static void parse_indexed_branch(parser *p, instruction *in)
{
    size_t position = p->code.count;
    symbol table;

    if (!parse_operand(p, in, &in->operands[0]) || !lexer_accept(&p->input, ",") ||
        !find_symbol(p, p->input.next, &table) || table.kind != SYMBOL_BRANCH_TARGETS)
        lexer_fail(&p->input, "an index and a list of branch targets");
    emit(p, token_of("brx"), in);

    size_t skip = p->code.count; /* for the lanes whose guard is false */
    instruction jump = blank_instruction(in->text);
    emit(p, token_of("bra"), &jump);
    lexer targets = lexer_at(table.text);
    do
        emit_branch(p, &jump, lexer_take_name(&targets));
    while (lexer_accept(&targets, ","));
    p->code.items[position].target = p->code.items[skip].target = (uint32_t)p->code.count;
}

static void parse_instruction(parser *p, instruction *in, token mnemonic)
{
    token opcode = token_split(&mnemonic);

    if (token_is(opcode, "bra"))
        emit_branch(p, in, lexer_take_name(&p->input));
    else if (token_is(opcode, "ret") && p->frame->caller)
        emit_branch(p, in, token_of(RETURN_LABEL));
    else if (token_is(opcode, "brx"))
        parse_indexed_branch(p, in);
    else if (token_is(opcode, "call"))
        parse_call(p, in);
    else if (is_opcode(opcode) && decode_modifiers(mnemonic, in) && parse_operands(p, in))
        emit(p, opcode, in);
    else
        emit_unsupported(p, in);
    lexer_skip_statement(&p->input);
}

static void parse_labelled(parser *p, token name)
{
    if (!lexer_accept(&p->input, ".branchtargets")) {
        define_label(p, name);
        return;
    }
    add_symbol(p, (symbol){name, SYMBOL_BRANCH_TARGETS, .text = p->input.next.text});
    lexer_skip_statement(&p->input);
}

static void parse_label_or_instruction(parser *p)
{
    instruction in = blank_instruction(p->input.next.text);

    if (lexer_accept(&p->input, "@")) {
        lexer guard = p->input;

        if (!parse_operand(p, &in, &in.guard) || !in.guard.is_predicate)
            lexer_fail(&guard, "a predicate");
    }
    token word = lexer_take_name(&p->input);
    if (lexer_accept(&p->input, ":"))
        parse_labelled(p, word);
    else
        parse_instruction(p, &in, word);
}

static void parse_directive(parser *p)
{
    token directive = p->input.next;

    if (strncmp(directive.text, ".reg", strlen(".reg")) == 0)
        declare_registers(p);
    else if (declared_space(directive) != SPACE_GENERIC)
        declare_variable(p);
    else if (token_is(directive, ".loc"))
        lexer_skip_line(&p->input);
    else
        lexer_skip_statement(&p->input);
}

static void parse_block(parser *p)
{
    size_t first_symbol = p->symbols.count;
    size_t first_label = p->labels.count;
    size_t first_branch = p->branches.count;

    lexer_expect(&p->input, "{");
    while (!lexer_accept(&p->input, "}")) {
        if (token_is(p->input.next, "{"))
            parse_block(p);
        else if (lexer_at_directive(&p->input))
            parse_directive(p);
        else if (!lexer_accept(&p->input, ";"))
            parse_label_or_instruction(p);
    }
    resolve_branches(p, first_label, first_branch);
    p->symbols.count = first_symbol;
}

/* The callee's parameters are already among the symbols. */
void parse_body(parser *p, const frame *callee)
{
    size_t first_label = p->labels.count;
    size_t first_branch = p->branches.count;
    lexer resume = p->input;

    p->frame = callee;
    p->input = lexer_at(callee->function->header);
    lexer_skip_to(&p->input, "{");
    parse_block(p);

    define_label(p, token_of(RETURN_LABEL));
    resolve_branches(p, first_label, first_branch);
    if (p->branches.count > first_branch) {
        token name = p->branches.items[first_branch].name;
        ptx_fail(PTX_UNSUPPORTED, "cannot parse the PTX: no label %.*s", name.length, name.text);
    }
    p->symbols.count = callee->first_symbol;
    p->frame = callee->caller;
    p->input = resume;
}
