#include "tracer/recorder/recorder.h"

#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/clock.h"
#include "tracer/checker/dump.h"
#include "tracer/checker/results.h"
#include "tracer/checker/watch.h"
#include "tracer/core/tracer.h"
#include "tracer/recorder/recording.h"

#define FLUSH_SECONDS   0.02 /* the longest that a record waits in memory */
#define IDLE_SECONDS    0.2  /* with no ops for this long, the thread sleeps until there are */
#define GIVE_UP_SECONDS 3.0  /* an ending process waits this long for the GPU's next result */
#define STUCK_SECONDS   10.0 /* and this long for a recorder that does nothing at all */

typedef struct {
    nt_recording recording;
    nt_settings settings;
    const char *bad_setting;
    nt_events events;
    size_t next_event;
    bool finished;
    double started, last_progress, last_flush, last_coverage;
} recorder;

/* How a flush is asked for and answered, with no lock. */
static _Atomic uint64_t flush_target, flushes_asked, flushes_done;
static atomic_int fatal_signal;

static const char *file_path;

/* Keeps the file current, for a reader that follows it and in case the process is killed. The
 * totals are written ever more seldom, so that they do not fill a long run's file. */
static void keep_file_current(recorder *self, double now)
{
    if (now - self->last_flush < FLUSH_SECONDS)
        return;
    if (nt_coverage_is_stale(&self->recording.coverage) &&
        now - self->last_coverage >= (now - self->started) / 50) {
        nt_recording_write_coverage(&self->recording);
        self->last_coverage = now;
    }
    nt_file_flush(&self->recording.file);
    self->last_flush = now;
}

static const nt_event *next_event(recorder *self)
{
    if (self->next_event == self->events.count) {
        self->events.count = self->next_event = 0;
        nt_results_return_slots();
        nt_queue_take(&self->events);
    }
    return self->next_event < self->events.count ? &self->events.items[self->next_event] : NULL;
}

/* A process whose main thread has called pthread_exit() ends with its last thread. Ours must not
 * keep it alive. */
static bool is_last_thread(void)
{
    FILE *status = fopen("/proc/self/status", "re");
    if (!status)
        return false;
    bool main_ended = false;
    bool only_main_and_us = false;
    for (char line[256]; fgets(line, sizeof line, status);) {
        main_ended |= strncmp(line, "State:\tZ", strlen("State:\tZ")) == 0;
        only_main_and_us |= strcmp(line, "Threads:\t2\n") == 0;
    }
    fclose(status);
    return main_ended && only_main_and_us;
}

static void rest(recorder *self, double now)
{
    bool until_woken = now - self->last_progress > IDLE_SECONDS &&
                       !nt_coverage_is_stale(&self->recording.coverage);
    if (until_woken)
        nt_file_flush(&self->recording.file);
    nt_queue_wait_for_events(until_woken);
    if (until_woken && nt_queue_done() == nt_queue_pushed() && is_last_thread()) {
        nt_recording_end_file(&self->recording);
        flushes_done = UINT64_MAX;
        self->finished = true;
    }
}

static void take_a_turn(recorder *self, double *give_up_at)
{
    double now = nt_seconds(CLOCK_MONOTONIC);
    uint64_t asked = flushes_asked;
    bool flushing = asked != flushes_done;
    if (!flushing)
        *give_up_at = now + GIVE_UP_SECONDS;
    if (flushing && nt_queue_done() >= flush_target) {
        if (fatal_signal)
            nt_recording_halt(&self->recording, fatal_signal);
        else
            nt_recording_end_file(&self->recording);
        flushes_done = asked;
        return;
    }
    keep_file_current(self, now);

    const nt_event *event = next_event(self);
    if (!event) {
        rest(self, now);
    } else if (nt_recording_take(&self->recording, event, now > *give_up_at)) {
        self->next_event++;
        self->last_progress = now;
        nt_queue_done_with_one();
        if (now <= *give_up_at)
            *give_up_at = now + GIVE_UP_SECONDS;
    } else {
        nt_results_return_slots();
        nt_queue_wait_for_device();
    }
}

static void *run(void *argument)
{
    recorder *self = argument;
    pthread_setname_np(pthread_self(), "nantrace");
    uselocale(newlocale(LC_ALL_MASK, "C", NULL)); /* a decimal comma is not JSON */
    nt_recording_begin(&self->recording, &self->settings);
    if (self->bad_setting)
        nt_tracer_warn("%s", self->bad_setting);

    self->started = self->last_progress = nt_seconds(CLOCK_MONOTONIC);
    for (double give_up_at = self->started + GIVE_UP_SECONDS; !self->finished;)
        take_a_turn(self, &give_up_at);
    return NULL;
}

/* The thread takes no signal that was meant for the program. */
static bool start_thread(recorder *self)
{
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, run, self) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (started)
        pthread_detach(thread);
    return started;
}

bool nt_recorder_start(void)
{
    recorder *self = calloc(1, sizeof *self);
    if (!self)
        return false;
    self->bad_setting = nt_settings_read(&self->settings);
    nt_watch_start(&self->settings);
    nt_dump_start();
    nt_dump_set_rank(nt_job_launcher_rank());
    flushes_done = flushes_asked = 0;
    fatal_signal = 0;
    file_path = self->recording.file.path;
    nt_queue_open();
    if (start_thread(self))
        return true;
    nt_queue_abandon();
    free(self);
    return false;
}

void nt_recorder_close_file(void)
{
    nt_queue_push(&(nt_event){.kind = NT_EVENT_CLOSE_FILE});
}

void nt_recorder_begin_file(void)
{
    nt_settings *settings = malloc(sizeof *settings);
    if (!settings)
        return;
    nt_settings_read(settings);
    nt_queue_push(&(nt_event){.kind = NT_EVENT_BEGIN_FILE, .settings = settings});
}

bool nt_recorder_flush(void)
{
    flush_target = nt_queue_pushed();
    uint64_t ticket = ++flushes_asked;
    nt_queue_wake();

    uint64_t done = nt_queue_done();
    double deadline = nt_seconds(CLOCK_MONOTONIC) + STUCK_SECONDS;
    while (flushes_done < ticket && nt_seconds(CLOCK_MONOTONIC) < deadline) {
        nt_nap_microseconds(200);
        if (nt_queue_done() != done) {
            done = nt_queue_done();
            deadline = nt_seconds(CLOCK_MONOTONIC) + STUCK_SECONDS;
        }
    }
    return flushes_done >= ticket;
}

void nt_recorder_halt(int signal)
{
    fatal_signal = signal;
    nt_recorder_flush();
}

void nt_recorder_mark_stall(void)
{
    if (file_path[0])
        nt_loss_mark_stall(file_path, nt_queue_ops());
}
