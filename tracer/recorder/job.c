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

typedef struct {
    uint64_t rank, world;
} place;

static place place_from_launcher(void)
{
    for (size_t i = 0; i < NT_COUNT(launchers); i++) {
        if (number_in(launchers[i].rank) >= 0)
            return (place){count_in(launchers[i].rank), count_in(launchers[i].world)};
    }
    return (place){.rank = count_in("PMIX_RANK")};
}

void nt_job_describe(nt_json *record)
{
    place given = place_from_launcher();
    nt_json_put(record, "rank", nt_json_count(given.rank));
    nt_json_put_count(record, "world", given.world);
    nt_json_put_count(record, "attempt",
                      count_in("TORCHELASTIC_RESTART_COUNT") + count_in("SLURM_RESTART_COUNT"));
}

static void write_place(nt_job *job, nt_file *file, place taken)
{
    job->world = taken.world;
    nt_json *record = nt_json_record("rank");
    nt_json_put(record, "rank", nt_json_count(taken.rank));
    nt_json_put(record, "world", nt_json_count(taken.world ? taken.world : 1));
    nt_file_write(file, record);
}

void nt_job_take_fact(nt_job *job, nt_file *file, const char *name, double value)
{
    if (strcmp(name, "rank") == 0)
        job->rank = value;
    if (strcmp(name, "world_size") != 0)
        return;
    write_place(job, file, (place){(uint64_t)job->rank, (uint64_t)value});
    job->is_settled = true;
}

static uint64_t scalar_of(const nt_op *op, const char *name)
{
    nt_array_each(scalar, &op->scalars) {
        if (strcmp(scalar->name, name) == 0)
            return (uint64_t)scalar->number;
    }
    return 0;
}

/* The largest communicator is taken for the job. A process that drives several devices is several
 * of NCCL's ranks, and so keeps the place that its launcher gave it. */
static void take_communicator(nt_job *job, nt_file *file, const nt_op *op)
{
    place told = {scalar_of(op, "rank"), scalar_of(op, "ranks")};
    uint64_t device = scalar_of(op, "device") + 1;
    if (job->is_settled || !told.world)
        return;
    if (job->device && job->device != device) {
        write_place(job, file, place_from_launcher());
        job->is_settled = true;
    } else if (told.world > job->world) {
        job->world = told.world;
        if (told.world >= place_from_launcher().world)
            write_place(job, file, told);
    }
    job->device = device;
}

/* Counting by name keeps ranks in step though some also send, receive or broadcast to a few. */
static void number_collective(nt_job *job, nt_op *op, uint64_t device)
{
    uint64_t key = nt_hash_pair((uintptr_t)op->site->name, device);
    op->nth = (uintptr_t)nt_map_get(&job->collectives, key) + 1;
    nt_map_put(&job->collectives, key, (void *)(uintptr_t)op->nth);
}

void nt_job_take_op(nt_job *job, nt_file *file, nt_op *op)
{
    if (op->site->source == NT_SOURCE_NCCL) {
        take_communicator(job, file, op);
        number_collective(job, op, scalar_of(op, "device"));
    } else if (op->site->source == NT_SOURCE_ATEN && strstr(op->site->name, "c10d")) {
        number_collective(job, op, 0);
    }
}
