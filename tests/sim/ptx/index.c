/* Lists a module's functions and variables, without parsing bodies or initialisers. */
#include "tests/sim/ptx/image.h"
#include "tests/sim/ptx/module.h"

static const char *const line_directives[] = {".version", ".target", ".address_size", ".file"};
static const char *const linkages[] = {".visible", ".extern", ".weak", ".common"};

static bool is_among(token word, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (token_is(word, words[i]))
            return true;
    return false;
}

static void index_function(ptx_module *module, lexer *input)
{
    module_function function = {.is_kernel = token_is(lexer_take(input), ".entry")};

    if (token_is(input->next, "(")) {
        function.results = input->next.text;
        lexer_skip_to(input, ")");
        lexer_take(input);
    }
    function.name = lexer_take_name(input);
    function.header = input->next.text;

    lexer_skip_to(input, "{;");
    if (lexer_accept(input, ";"))
        return;
    lexer_skip_block(input);
    LIST_APPEND(&module->storage, module->functions, function);
}

static void index_statement(ptx_module *module, lexer *input)
{
    token first = input->next;

    if (is_among(first, linkages, COUNT_OF(linkages))) {
        lexer_take(input);
    } else if (token_is(first, ".entry") || token_is(first, ".func")) {
        index_function(module, input);
    } else if (declared_space(first) != SPACE_GENERIC) {
        LIST_APPEND(&module->storage, module->variables, parse_variable(input));
    } else if (is_among(first, line_directives, COUNT_OF(line_directives))) {
        lexer_skip_line(input);
    } else if (token_is(first, ".section")) {
        lexer_skip_to(input, "{");
        lexer_skip_block(input);
    } else if (lexer_at_directive(input)) {
        lexer_skip_statement(input);
    } else {
        lexer_fail(input, "a directive");
    }
}

void index_module(ptx_module *module)
{
    if (module->indexed)
        return;

    /* An earlier attempt may have failed half way. */
    arena_free(&module->storage);
    *module = (ptx_module){.image = module->image, .memory = module->memory};

    lexer input = lexer_at(image_text(module->image, &module->storage));
    while (input.next.length > 0)
        index_statement(module, &input);
    module->indexed = true;
}

module_function *module_find_function(ptx_module *module, token name)
{
    for (size_t i = 0; i < module->functions.count; i++)
        if (tokens_equal(module->functions.items[i].name, name))
            return &module->functions.items[i];
    return NULL;
}

/* From the last, since a definition follows any forward declaration. */
module_variable *module_find_variable(ptx_module *module, token name)
{
    for (size_t i = module->variables.count; i-- > 0;)
        if (tokens_equal(module->variables.items[i].declared.name, name))
            return &module->variables.items[i];
    return NULL;
}
