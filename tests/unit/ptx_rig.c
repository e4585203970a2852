/* A tiny device for the interpreter's tests. */
#include "tests/unit/ptx_rig.h"

#include <stdio.h>
#include <string.h>

#define BUFFER_ADDRESS    0x700000000000ULL
#define VARIABLES_ADDRESS 0x710000000000ULL

static const char kernel_text[] = ".version 8.8\n"
                                  ".target sm_120\n"
                                  ".address_size 64\n"
                                  "%s\n"
                                  ".visible .entry test(.param .u64 buffer)\n"
                                  "{\n"
                                  "    .reg .pred %%p<8>;\n"
                                  "    .reg .b16 %%h<8>;\n"
                                  "    .reg .b32 %%r<16>, %%thread, %%block;\n"
                                  "    .reg .b64 %%d<8>, %%base, %%out;\n"
                                  "    ld.param.u64 %%base, [buffer];\n"
                                  "    mov.u32 %%thread, %%tid.x;\n"
                                  "    mov.u32 %%block, %%ctaid.x;\n"
                                  "    mov.u64 %%out, 0;\n"
                                  "%s\n"
                                  "done:\n"
                                  "    mad.lo.u32 %%r0, %%block, %%ntid.x, %%thread;\n"
                                  "    mad.wide.u32 %%d0, %%r0, 8, %%base;\n"
                                  "    st.global.u64 [%%d0], %%out;\n"
                                  "    ret;\n"
                                  "}\n";

uint64_t buffer[BUFFER_WORDS];
ptx_counters counters;

static uint8_t variables[1024];
static size_t variables_used;

static bool find(uint64_t address, ptx_span *span)
{
    if (address < VARIABLES_ADDRESS)
        *span = (ptx_span){BUFFER_ADDRESS, BUFFER_ADDRESS + sizeof buffer, (uint8_t *)buffer};
    else
        *span = (ptx_span){VARIABLES_ADDRESS, VARIABLES_ADDRESS + variables_used, variables};
    return address >= span->start && address < span->end;
}

static uint64_t allocate(size_t bytes)
{
    size_t offset = (variables_used + 15) / 16 * 16;

    assert_true(offset + bytes <= sizeof variables);
    memset(variables + offset, 0, bytes);
    variables_used = offset + bytes;
    return VARIABLES_ADDRESS + offset;
}

const ptx_memory device_memory = {find, allocate};

ptx_status run_kernel(test_kernel wanted)
{
    char text[8192];
    uint64_t address = BUFFER_ADDRESS;
    ptx_launch launch = {.grid = {wanted.blocks ? wanted.blocks : 1, 1, 1},
                         .block = {wanted.threads ? wanted.threads : 1, 1, 1},
                         .dynamic_shared_bytes = wanted.dynamic_shared_bytes,
                         .params = &address,
                         .seed = wanted.seed};
    ptx_kernel *kernel;

    memset(buffer, 0, sizeof buffer);
    counters = (ptx_counters){0};
    variables_used = 0;
    snprintf(text, sizeof text, kernel_text, wanted.declarations ? wanted.declarations : "",
             wanted.body);

    ptx_module *module = ptx_module_open(text, &device_memory);
    ptx_status status = ptx_find_kernel(module, "test", &kernel);
    if (status == PTX_OK)
        status = ptx_run(kernel, &launch, &counters);
    ptx_module_close(module);
    return status;
}

void expect_success(test_kernel wanted)
{
    if (run_kernel(wanted) != PTX_OK)
        fail_msg("%s", ptx_last_error());
}
