/* Opens modules, and finds their kernels and variables on demand. */
#include "tests/sim/ptx/module.h"

#include <stdlib.h>

#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/parser.h"

typedef struct {
    ptx_module *module;
    const char *name;
    arena scratch;
    ptx_kernel *kernel;
    module_variable *variable;
} search;

ptx_module *ptx_module_open(const void *image, const ptx_memory *memory)
{
    ptx_module *module = allocate_aligned(sizeof *module);

    *module = (ptx_module){.image = image, .memory = *memory};
    return module;
}

void ptx_module_close(ptx_module *module)
{
    if (module)
        arena_free(&module->storage);
    free(module);
}

static void search_kernels(void *argument)
{
    search *wanted = argument;

    index_module(wanted->module);
    module_function *function = module_find_function(wanted->module, token_of(wanted->name));
    if (!function || !function->is_kernel)
        ptx_fail(PTX_NOT_FOUND, "the module has no kernel named %s", wanted->name);
    if (!function->kernel)
        function->kernel = parse_kernel(wanted->module, function, &wanted->scratch);
    wanted->kernel = function->kernel;
}

ptx_status ptx_find_kernel(ptx_module *module, const char *name, ptx_kernel **kernel)
{
    search wanted = {.module = module, .name = name};
    ptx_status status = ptx_try(search_kernels, &wanted);

    arena_free(&wanted.scratch);
    *kernel = wanted.kernel;
    return status;
}

static void search_variables(void *argument)
{
    search *wanted = argument;

    index_module(wanted->module);
    wanted->variable = module_find_variable(wanted->module, token_of(wanted->name));
    if (!wanted->variable || wanted->variable->declared.space == SPACE_SHARED)
        ptx_fail(PTX_NOT_FOUND, "the module has no variable named %s", wanted->name);
    variable_address(wanted->module, wanted->variable);
}

ptx_status ptx_find_variable(ptx_module *module, const char *name, uint64_t *address, size_t *size)
{
    search wanted = {.module = module, .name = name};
    ptx_status status = ptx_try(search_variables, &wanted);

    if (status == PTX_OK) {
        *address = wanted.variable->address;
        *size = wanted.variable->declared.bytes;
    }
    return status;
}

const ptx_signature *ptx_kernel_signature(const ptx_kernel *kernel)
{
    return &kernel->signature;
}
