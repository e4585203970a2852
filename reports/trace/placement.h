/* A process's place in a job of several: its rank, its attempt and its GPU. */
#ifndef NT_PLACEMENT_H
#define NT_PLACEMENT_H

#include "reports/trace/op.h"

typedef struct {
    uint64_t world;   /* how many ranks the job has; 0 if unknown */
    uint64_t attempt; /* how often the job had been restarted or requeued */

    unsigned gpu_count;
    uint64_t gpu_ordinal; /* these three are of the first */
    char gpu_name[64], gpu_uuid[48];

    /* If only its totals were kept: a process with the same findings, or NULL if it has none. */
    const struct nt_process *twin;
} nt_placement;

void nt_take_rank(struct nt_process *process, const cJSON *record); /* `process` or `rank` */
void nt_take_gpu(nt_placement *placement, const cJSON *record);

#endif
