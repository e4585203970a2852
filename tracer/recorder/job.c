#include "tracer/recorder/job.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/checker/dump.h"

/* The innermost launcher comes first: torchrun's workers all inherit one SLURM_PROCID. A batch
 * script has SLURM_NTASKS too, though it is one process, so the step's count is taken. */
static const struct {
    const char *rank, *world;
} launchers[] = {
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
};

/* -1 unless it holds a whole number. */
static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    if (!text || !isdigit((unsigned char)text[0]))
        return -1;
    char *rest;
    long number = strtol(text, &rest, 10);
    return *rest || number > INT_MAX ? -1 : number;
}

static uint64_t count_in(const char *variable)
{
    long number = number_in(variable);
    return number > 0 ? number : 0;
}

/* Its place in the table, or the table's length. */
static size_t launcher(void)
{
    size_t i = 0;
    while (i < NT_COUNT(launchers) && number_in(launchers[i].rank) < 0)
        i++;
    return i;
}

uint64_t nt_job_launcher_rank(void)
{
    size_t i = launcher();
    return count_in(i < NT_COUNT(launchers) ? launchers[i].rank : "PMIX_RANK");
}

void nt_job_describe(nt_json *record)
{
    size_t i = launcher();
    bool is_known = i < NT_COUNT(launchers);
    nt_json_put(record, "rank", nt_json_count(nt_job_launcher_rank()));
    nt_json_put_count(record, "world", is_known ? count_in(launchers[i].world) : 0);
    nt_json_put_count(record, "attempt",
                      count_in("TORCHELASTIC_RESTART_COUNT") + count_in("SLURM_RESTART_COUNT"));
}

void nt_job_take_fact(nt_job *job, nt_file *file, const char *name, double value)
{
    if (strcmp(name, "rank") == 0)
        job->rank = value;
    if (strcmp(name, "world_size") != 0)
        return;
    nt_dump_set_rank((uint64_t)job->rank);
    nt_json *record = nt_json_record("rank");
    nt_json_put(record, "rank", nt_json_count((uint64_t)job->rank));
    nt_json_put(record, "world", nt_json_count((uint64_t)value));
    nt_file_write(file, record);
}

/* Counting by name keeps ranks in step though some also send, receive or broadcast to a few. */
void nt_job_number_collective(nt_job *job, nt_op *op)
{
    const char *name = op->site->name;
    if (op->site->source != NT_SOURCE_ATEN || !strstr(name, "c10d"))
        return;
    op->nth = (uintptr_t)nt_map_get(&job->collectives, (uintptr_t)name) + 1;
    nt_map_put(&job->collectives, (uintptr_t)name, (void *)(uintptr_t)op->nth);
}
