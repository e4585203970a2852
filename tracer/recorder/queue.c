#include "tracer/recorder/queue.h"

#include <semaphore.h>
#include <stdlib.h>

#include "tracer/base/cache.h"
#include "tracer/base/clock.h"
#include "tracer/checker/replay.h"
#include "tracer/core/lock.h"

#define MAX_BACKLOG       16384
#define STALL_SECONDS     3.0
#define POLL_MICROSECONDS 1000
#define EVENTS_AHEAD      4

/* What the two sides write for each event lies in cache lines of its own. */
static struct {
    /* Written under the lock. */
    _Alignas(NT_CACHE_LINE) nt_events incoming;
    _Atomic uint64_t pushed, ops_pushed;
    _Atomic uint64_t done_when_taken; /* at most `done` */
    bool asleep;

    _Alignas(NT_CACHE_LINE) _Atomic uint64_t done;
    atomic_bool awaiting_device;

    _Alignas(NT_CACHE_LINE) atomic_bool open;
    _Atomic uint64_t dropped;
    _Atomic uint64_t stalled_at; /* one more than `done` when a wait last timed out */
    sem_t wake;
} queue;

void nt_queue_open(void)
{
    sem_init(&queue.wake, 0, 0);
    queue.open = true;
}

void nt_queue_abandon(void)
{
    queue = (__typeof__(queue)){0};
}

void nt_queue_wake(void)
{
    sem_post(&queue.wake);
}

static uint64_t backlog(void)
{
    uint64_t done = queue.done;
    return queue.pushed - done;
}

static bool backlog_is_below(uint64_t limit)
{
    uint64_t surely_done = queue.done_when_taken;
    return queue.pushed - surely_done < limit || backlog() < limit;
}

/* For a count that has one writer at a time. */
static void add_to(_Atomic uint64_t *count, uint64_t more)
{
    atomic_store_explicit(count, *count + more, memory_order_release);
}

void nt_queue_push_locked(const nt_event *event)
{
    /* Ops have asked for room beforehand. The margin is for all else. */
    if (queue.open && backlog_is_below(4 * (uint64_t)MAX_BACKLOG) &&
        nt_array_push(&queue.incoming, *event)) {
        nt_prefetch_for_writing(queue.incoming.items + queue.incoming.count + EVENTS_AHEAD, 1);
        add_to(&queue.ops_pushed, event->kind == NT_EVENT_OP && !event->op->discarded);
        add_to(&queue.pushed, 1);
        if (queue.asleep)
            nt_queue_wake();
        queue.asleep = false;
    } else if (event->kind == NT_EVENT_OP) {
        nt_op_release(event->op);
        nt_queue_count_drop();
    } else if (event->kind == NT_EVENT_REPLAY) {
        nt_replay_free(event->replay);
        nt_queue_count_drop();
    } else if (event->kind == NT_EVENT_REGION) {
        free(event->region);
    }
}

void nt_queue_push(const nt_event *event)
{
    nt_lock();
    nt_queue_push_locked(event);
    nt_unlock();
}

/* Waits for the recorder to finish with one more event. False if it does not. */
static bool await_progress(bool wait_for_device)
{
    uint64_t done = queue.done;
    double deadline = nt_seconds(CLOCK_MONOTONIC) + STALL_SECONDS;
    while (queue.done == done && backlog()) {
        if (queue.stalled_at == done + 1 || (queue.awaiting_device && !wait_for_device))
            return false;
        if (nt_seconds(CLOCK_MONOTONIC) > deadline)
            queue.stalled_at = done + 1;
        nt_nap_microseconds(100);
    }
    return true;
}

bool nt_queue_await_room(void)
{
    while (!backlog_is_below(MAX_BACKLOG)) {
        if (!await_progress(false))
            return false;
    }
    return true;
}

bool nt_queue_await_progress(void)
{
    return backlog() && await_progress(false);
}

void nt_queue_await_empty(void)
{
    uint64_t target = queue.pushed;
    while (queue.done < target && await_progress(true))
        continue;
}

void nt_queue_count_drop(void)
{
    queue.dropped++;
}

void nt_queue_take(nt_events *events)
{
    nt_lock();
    nt_events spare = *events;
    *events = queue.incoming;
    queue.incoming = spare;
    queue.done_when_taken = queue.done;
    nt_unlock();
}

void nt_queue_done_with_one(void)
{
    add_to(&queue.done, 1);
}

uint64_t nt_queue_pushed(void)
{
    return queue.pushed;
}

uint64_t nt_queue_done(void)
{
    return queue.done;
}

uint64_t nt_queue_dropped(void)
{
    return queue.dropped;
}

uint64_t nt_queue_ops(void)
{
    return queue.ops_pushed + queue.dropped;
}

void nt_queue_wait_for_device(void)
{
    queue.awaiting_device = true;
    nt_nap_microseconds(POLL_MICROSECONDS);
    queue.awaiting_device = false;
}

/* While ops keep coming the recorder polls, which spares the program a system call for each. */
void nt_queue_wait_for_events(bool until_woken)
{
    if (!until_woken) {
        nt_nap_microseconds(POLL_MICROSECONDS);
        return;
    }
    nt_lock();
    bool is_empty = queue.asleep = !backlog();
    nt_unlock();
    if (is_empty)
        sem_timedwait(&queue.wake, &(struct timespec){.tv_sec = time(NULL) + 1});
}
