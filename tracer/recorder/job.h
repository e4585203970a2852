/* The process's place in a job of several, and the order of its collectives. */
#ifndef NT_JOB_H
#define NT_JOB_H

#include "tracer/base/map.h"
#include "tracer/core/op.h"
#include "tracer/recorder/file.h"

typedef struct {
    nt_map collectives; /* how many of each name there have been, on each device */
    double rank;        /* as the framework gave it */
    uint64_t world;     /* in the last `rank` record */
    uint64_t device;    /* of NCCL's first op, from 1 */
    bool is_settled;    /* no communicator can tell any more */
} nt_job;

uint64_t nt_job_launcher_rank(void);

/* Adds what the launcher's variables say to the `process` record. */
void nt_job_describe(nt_json *record);

/* The framework's "rank" and then its "world_size" make a `rank` record. Others are ignored. */
void nt_job_take_fact(nt_job *job, nt_file *file, const char *name, double value);

/* Numbers the op if it is a collective. NCCL's may also make a `rank` record. */
void nt_job_take_op(nt_job *job, nt_file *file, nt_op *op);

#endif
