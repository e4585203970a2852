/* The scheduler. Work runs when the host waits for it, or on a worker once it is old enough. */
#include "tests/sim/driver/queue.h"

#include <limits.h>
#include <signal.h>
#include <time.h>

#include "tests/sim/driver/counts.h"
#include "tests/sim/driver/memory.h"
#include "tests/sim/driver/stream.h"

#define NS_PER_MS 1000000
#define NS_PER_S  1000000000
#define LONG_TURN 64

typedef struct queue_item {
    work *job; /* NULL for a wait */
    mark awaited;
    uint64_t submitted_ns;
    bool started; /* a host function that has not returned yet */
    struct queue_item *next;
} queue_item;

static const char *const kind_names[] = {
    [WORK_KERNEL] = "kernel", [WORK_BLAS] = "blas",   [WORK_COPY] = "copy",
    [WORK_MEMSET] = "memset", [WORK_ALLOC] = "alloc", [WORK_FREE] = "free",
    [WORK_EVENT] = "event",   [WORK_HOST] = "host",
};

/* The streams that hold work. */
static CUstream *busy;
static size_t busy_count;

static pthread_cond_t work_arrived = PTHREAD_COND_INITIALIZER;
static pthread_cond_t work_done = PTHREAD_COND_INITIALIZER;
static uint64_t first_seed, random_state, delay_ns;

work *work_new(work_kind kind, const char *name, CUresult (*run)(void *), size_t payload_size)
{
    work *job = sim_alloc(sizeof *job + payload_size);
    *job = (work){.kind = kind, .name = name, .run = run, .references = 1};
    return job;
}

void work_release(work *job)
{
    if (job && --job->references == 0)
        free(job);
}

uint64_t queue_seed_of_run(uint64_t run)
{
    return (first_seed << 32) + run;
}

/* SplitMix64. */
static uint64_t queue_random(void)
{
    uint64_t bits = random_state += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
}

uint64_t queue_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + now.tv_nsec;
}

mark queue_end(CUstream stream)
{
    return (mark){stream, stream->queue.submitted};
}

bool queue_reached(mark point)
{
    return !point.stream || point.stream->queue.completed >= point.count;
}

static void append(CUstream stream, work *job, mark awaited)
{
    queue_item *item = sim_alloc(sizeof *item);
    *item = (queue_item){.job = job, .awaited = awaited, .submitted_ns = queue_clock_ns()};
    if (stream->queue.first) {
        stream->queue.last->next = item;
    } else {
        stream->queue.first = item;
        busy = sim_grow(busy, busy_count, sizeof(CUstream));
        busy[busy_count++] = stream;
        pthread_cond_signal(&work_arrived);
    }
    stream->queue.last = item;
    stream->queue.submitted++;
}

void queue_push(CUstream stream, work *job)
{
    counts_log(kind_names[job->kind], stream->id, job->name);
    if (job->kind == WORK_KERNEL || job->kind == WORK_BLAS)
        counts_add(job->kind == WORK_BLAS ? COUNT_BLAS_CALLS : COUNT_LAUNCHES, job->name, 1);
    append(stream, job, (mark){0});
}

void queue_push_wait(CUstream stream, mark awaited)
{
    if (awaited.stream != stream && !queue_reached(awaited))
        append(stream, NULL, awaited);
}

void queue_push_implicit_waits(CUstream stream)
{
    if (!stream_is_blocking(stream))
        return;
    CUstream legacy = stream->context->legacy_stream;
    if (stream != legacy) {
        queue_push_wait(stream, queue_end(legacy));
        return;
    }
    for (size_t i = 0; i < busy_count; i++) {
        if (busy[i]->context == legacy->context && stream_is_blocking(busy[i]))
            queue_push_wait(legacy, queue_end(busy[i]));
    }
}

static void complete_first(CUstream stream)
{
    queue_item *item = stream->queue.first;
    stream->queue.first = item->next;
    stream->queue.completed++;
    work_release(item->job);
    free(item);
    for (size_t i = 0; !stream->queue.first && i < busy_count; i++) {
        if (busy[i] == stream)
            busy[i] = busy[--busy_count];
    }
    pthread_cond_broadcast(&work_done);
}

/* The program's signals are for its own threads. */
static void start_thread(void *(*body)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, argument) != 0) {
        sim_say("cannot start a thread");
        abort();
    }
    pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* A host function may block for long, so it gets a thread and stalls only its own stream. */
static void *run_host_function(void *argument)
{
    CUstream stream = argument;
    work *job = stream->queue.first->job;
    in_host_function = true;
    job->run(job->payload);
    pthread_mutex_lock(&driver_lock);
    complete_first(stream);
    pthread_mutex_unlock(&driver_lock);
    return NULL;
}

static void run_first(CUstream stream)
{
    queue_item *item = stream->queue.first;
    CUcontext context = stream->context;
    if (item->job && context->sticky_error == CUDA_SUCCESS) {
        if (item->job->kind == WORK_HOST) {
            item->started = true;
            start_thread(run_host_function, stream);
            return;
        }
        bool is_kernel = item->job->kind == WORK_KERNEL || item->job->kind == WORK_BLAS;
        memory_user = is_kernel ? context : NULL;
        context->sticky_error = item->job->run(item->job->payload);
        memory_user = NULL;
    }
    complete_first(stream);
}

static bool can_run(CUstream stream, uint64_t submitted_by_ns)
{
    const queue_item *item = stream->queue.first;
    return item && !item->started && item->submitted_ns <= submitted_by_ns &&
           queue_reached(item->awaited);
}

static CUstream pick_stream(uint64_t submitted_by_ns)
{
    CUstream picked = NULL;
    for (size_t i = 0, candidates = 0; i < busy_count; i++) {
        if (can_run(busy[i], submitted_by_ns) && queue_random() % ++candidates == 0)
            picked = busy[i];
    }
    return picked;
}

/* Gives a stream a turn, unless none can run. Most turns are one piece of work, so that streams
 * interleave finely. The rest are long, so that one stream can get far ahead. */
static bool take_turn(uint64_t submitted_by_ns, mark goal)
{
    CUstream stream = pick_stream(submitted_by_ns);
    if (!stream)
        return false;
    int left = queue_random() % 4 ? 1 : LONG_TURN;
    while (left && can_run(stream, submitted_by_ns) && !(goal.stream && queue_reached(goal))) {
        left -= stream->queue.first->job != NULL;
        run_first(stream);
    }
    return true;
}

static void run_until(mark point)
{
    while (!queue_reached(point)) {
        if (!take_turn(UINT64_MAX, point))
            pthread_cond_wait(&work_done, &driver_lock);
    }
}

CUresult queue_wait(CUcontext context, mark point)
{
    counts_add(COUNT_WAITS, call_name(), 1);
    run_until(point);
    return context->sticky_error;
}

CUresult queue_wait_for_context(CUcontext context)
{
    counts_add(COUNT_WAITS, call_name(), 1);
    size_t count = 0;
    mark *ends = sim_alloc(busy_count * sizeof *ends);
    for (size_t i = 0; i < busy_count; i++) {
        if (busy[i]->context == context)
            ends[count++] = queue_end(busy[i]);
    }
    for (size_t i = 0; i < count; i++)
        run_until(ends[i]);
    free(ends);
    return context->sticky_error;
}

/* A GPU makes progress while the host only polls mapped memory, and so must this. */
static void *run_old_work(void *unused)
{
    const struct timespec delay = {(time_t)(delay_ns / NS_PER_S), (long)(delay_ns % NS_PER_S)};
    while (!driver_is_torn_down()) {
        pthread_mutex_lock(&driver_lock);
        while (!busy_count)
            pthread_cond_wait(&work_arrived, &driver_lock);
        pthread_mutex_unlock(&driver_lock);

        uint64_t old = queue_clock_ns();
        nanosleep(&delay, NULL);

        pthread_mutex_lock(&driver_lock);
        while (!driver_is_torn_down() && take_turn(old, (mark){0}))
            continue;
        pthread_mutex_unlock(&driver_lock);
    }
    return unused;
}

void queue_start(void)
{
    random_state = first_seed = setting("SIM_SEED", 1, 0, LONG_MAX);
    delay_ns = setting("SIM_DELAY_MS", 4, 1, INT_MAX) * NS_PER_MS;
    start_thread(run_old_work, NULL);
}
