/* The queues of work. Work runs late, in an order that only real dependencies constrain. */
#ifndef SIM_DRIVER_QUEUE_H
#define SIM_DRIVER_QUEUE_H

#include <stddef.h>
#include <stdint.h>

#include "tests/sim/driver/call.h"

typedef enum {
    WORK_KERNEL,
    WORK_BLAS,
    WORK_COPY,
    WORK_MEMSET,
    WORK_ALLOC,
    WORK_FREE,
    WORK_EVENT,
    WORK_HOST,
} work_kind;

/* Something for the device to do. A graph and its replays share one. An error is sticky. */
typedef struct {
    work_kind kind;
    const char *name;
    CUresult (*run)(void *payload);
    unsigned references;
    _Alignas(max_align_t) char payload[];
} work;

/* A point in a stream: reached once `count` of its items are done. No stream means reached. */
typedef struct {
    CUstream stream;
    uint64_t count;
} mark;

/* The part of a stream that belongs to this file. */
typedef struct {
    struct queue_item *first, *last;
    uint64_t submitted, completed;
} queue;

work *work_new(work_kind kind, const char *name, CUresult (*run)(void *), size_t payload_size);
void work_release(work *job);

void queue_start(void);

/* Orders the blocks of a kernel's nth run. Neither timing nor other kernels change it, so a sum of
 * atomics comes out the same with and without the tracer. */
uint64_t queue_seed_of_run(uint64_t run);
uint64_t queue_clock_ns(void);

/* Takes the caller's reference to the work. */
void queue_push(CUstream stream, work *job);

/* Holds the stream's later work back until the mark is reached. */
void queue_push_wait(CUstream stream, mark awaited);

/* Adds the waits that tie the legacy stream and the blocking streams to each other. */
void queue_push_implicit_waits(CUstream stream);

mark queue_end(CUstream stream);
bool queue_reached(mark point);

/* These block the host, are counted, and return the context's sticky error. */
CUresult queue_wait(CUcontext context, mark point);
CUresult queue_wait_for_context(CUcontext context);

#endif
