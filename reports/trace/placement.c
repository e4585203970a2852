/* Reads a process's place in its job. */
#include <stdio.h>

#include "reports/trace/process.h"

void nt_take_rank(nt_process *process, const cJSON *record)
{
    process->rank = nt_integer_field(record, "rank");
    process->placement.world = nt_integer_field(record, "world");
    if (nt_field(record, "attempt"))
        process->placement.attempt = nt_integer_field(record, "attempt");
}

/* Each context has a record, and one GPU may have several. */
void nt_take_gpu(nt_placement *placement, const cJSON *record)
{
    uint64_t ordinal = nt_integer_field(record, "ordinal");
    if (placement->gpu_count) {
        placement->gpu_count += ordinal != placement->gpu_ordinal;
        return;
    }
    const char *name = nt_text_field(record, "name"), *uuid = nt_text_field(record, "uuid");
    placement->gpu_count = 1;
    placement->gpu_ordinal = ordinal;
    snprintf(placement->gpu_name, sizeof placement->gpu_name, "%s", name ? name : "");
    snprintf(placement->gpu_uuid, sizeof placement->gpu_uuid, "%s", uuid ? uuid : "");
}
