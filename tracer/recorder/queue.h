/* Carries events, in order, from the program's threads to the recorder's. */
#ifndef NT_QUEUE_H
#define NT_QUEUE_H

#include "tracer/core/op.h"
#include "tracer/recorder/settings.h"

typedef struct {
    uint64_t buffer, offset, bytes;
    nt_format format;
    const char *name;
    nt_role role;
} nt_named_region;

typedef struct {
    enum {
        NT_EVENT_OP, /* brings its reference */
        NT_EVENT_STEP,
        NT_EVENT_FREE,
        NT_EVENT_DEVICE,
        NT_EVENT_TROUBLE,
        NT_EVENT_FACT,
        NT_EVENT_REGION, /* brings its memory */
        NT_EVENT_DEATH,
        NT_EVENT_PAUSE,
        NT_EVENT_CAPTURE, /* a graph has been captured */
        NT_EVENT_REPLAY,  /* brings its memory */
        NT_EVENT_CLOSE_FILE,
        NT_EVENT_BEGIN_FILE, /* brings its memory */
    } kind;
    union {
        nt_op *op;
        struct nt_replay *replay;
        nt_step_mark step;
        struct {
            const char *name;
            double value;
        } fact;
        nt_named_region *region;
        nt_settings *settings;
        const char *exception;
        uint64_t buffer;
        const struct nt_device *device;
        struct {
            const char *message;
            bool stopped;
        } trouble;
    };
} nt_event;

typedef NT_ARRAY(nt_event) nt_events;

/* For the program's threads. Until the queue is open, events are ignored. */

void nt_queue_push(const nt_event *event);
void nt_queue_push_locked(const nt_event *event);

/* False if another op must be dropped. It waits for a recorder that is busy, but not for one that
 * is stalled, and never for the GPU. */
bool nt_queue_await_room(void);

/* Waits, as that does, for the recorder to finish with one event. False if it did not. */
bool nt_queue_await_progress(void);

void nt_queue_count_drop(void);

/* Waits until all that is queued has been recorded, or nothing has moved for a while. */
void nt_queue_await_empty(void);

/* Safe in a signal handler. */
void nt_queue_wake(void);

/* For a forked child. */
void nt_queue_abandon(void);

/* For the recorder. */

void nt_queue_open(void);

/* Exchanges an empty list for all that has come. */
void nt_queue_take(nt_events *events);

void nt_queue_done_with_one(void);
uint64_t nt_queue_pushed(void);
uint64_t nt_queue_done(void);
uint64_t nt_queue_dropped(void);
uint64_t nt_queue_ops(void); /* pushed or dropped */

/* Sleeps a moment while the oldest op awaits the GPU. */
void nt_queue_wait_for_device(void);

/* Sleeps a moment; or, if `until_woken`, until there is an event, or a second at most. */
void nt_queue_wait_for_events(bool until_woken);

#endif
