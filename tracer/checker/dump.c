#include "tracer/checker/dump.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/checker/safetensors.h"
#include "tracer/recorder/queue.h"
#include "tracer/recorder/step_glob.h"

static struct {
    const char *folder; /* NULL if nothing is wanted */
    const char *name;
    uint64_t rank, op, line, most_bytes;
} wanted;

static _Atomic uint64_t own_rank;

static uint64_t number_in(const char *variable)
{
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : 0;
}

void nt_dump_set_rank(uint64_t rank)
{
    own_rank = rank;
}

void nt_dump_start(void)
{
    const char *folder = getenv("NANTRACE_DUMP"), *name = getenv("NANTRACE_DUMP_OP");
    if (!folder || !name)
        return;
    wanted.name = strdup(name);
    wanted.rank = number_in("NANTRACE_DUMP_RANK");
    wanted.op = number_in("NANTRACE_DUMP_ID");
    wanted.line = number_in("NANTRACE_DUMP_LINE");
    wanted.most_bytes = number_in("NANTRACE_DUMP_BYTES");
    wanted.folder = wanted.name ? strdup(folder) : NULL;
}

/* As the recorder will number it, unless a graph has been replayed. */
static uint64_t next_op_id(void)
{
    return nt_queue_ops() - nt_queue_dropped() + 1;
}

/* The adapter tries the op first, so any later call from that line will do if the run has drifted.
 */
bool nt_dump_is_due(const nt_site *site)
{
    return wanted.folder && own_rank == wanted.rank && site && next_op_id() >= wanted.op &&
           strcmp(site->name, wanted.name) == 0 &&
           (uint64_t)(site->depth ? site->stack[0].line : 0) == wanted.line;
}

static bool can_be_saved(const nt_operand *operand)
{
    return operand->access & NT_READ && operand->reachable && !operand->indirect;
}

static bool fetch(void *copy, const nt_operand *operand, uint64_t address, size_t bytes)
{
    if (!operand->on_host)
        return nt_driver.cuMemcpyDtoH_v2 &&
               nt_driver.cuMemcpyDtoH_v2(copy, address, bytes) == CUDA_SUCCESS;
    memcpy(copy, (const void *)(uintptr_t)address, bytes);
    return true;
}

static FILE *create(const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", wanted.folder, name);
    return fopen(path, "we");
}

static bool save(const nt_inspection *inspection, const nt_operand_list *inputs)
{
    FILE *file = create("inputs.safetensors");
    if (!file)
        return false;
    nt_inspection_enter_context(inspection);
    bool saved =
        !inspection->stream || (nt_driver.cuStreamSynchronize &&
                                nt_driver.cuStreamSynchronize(inspection->handle) == CUDA_SUCCESS);
    saved = saved && nt_write_safetensors(file, inputs, fetch);
    nt_inspection_leave_context(inspection);
    return fclose(file) == 0 && saved;
}

void nt_dump_if_due(const nt_inspection *inspection)
{
    const nt_site *site = inspection->op->site;
    if (!wanted.folder || own_rank != wanted.rank || next_op_id() != wanted.op ||
        inspection->capture || strncmp(site->name, "aten::", strlen("aten::")) == 0 ||
        !nt_glob_matches_name(wanted.name, site->name))
        return;

    nt_operand_list inputs = {0};
    uint64_t bytes = 0;
    nt_array_each(operand, &inspection->op->operands) {
        if (can_be_saved(operand) && nt_array_push(&inputs, operand))
            bytes += nt_dense_bytes(operand);
    }
    bool saved = inputs.count && bytes <= wanted.most_bytes && save(inspection, &inputs);
    FILE *outcome = create("outcome.json");
    if (outcome) {
        fprintf(outcome, "{\"saved\":%s,\"tensors\":%zu,\"bytes\":%" PRIu64 "}\n",
                saved ? "true" : "false", (size_t)inputs.count, bytes);
        fclose(outcome);
    }
    free(inputs.items);
}
