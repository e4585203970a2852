#include "tracer/core/tracer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/base/clock.h"
#include "tracer/base/map.h"
#include "tracer/checker/device.h"
#include "tracer/checker/results.h"
#include "tracer/core/known_scans.h"
#include "tracer/core/lock.h"
#include "tracer/core/names.h"
#include "tracer/core/site.h"
#include "tracer/hooks/signals.h"
#include "tracer/recorder/json.h"
#include "tracer/recorder/queue.h"
#include "tracer/recorder/recorder.h"

#define CRASH_MILLISECONDS 1000 /* bounded, since a handler of the program's may outlive ours */

typedef enum {
    IDLE,
    RUNNING,
    STOPPED, /* by trouble */
    ENDING
} tracer_state;

static _Atomic tracer_state state;
static _Atomic pid_t recording_pid;
static atomic_bool is_paused, is_crashing;
static nt_map said;

/* A closed stderr must not kill the program. */
static void print_line(const char *message, bool stopped)
{
    sigset_t broken_pipe;
    sigset_t previous;
    sigemptyset(&broken_pipe);
    sigaddset(&broken_pipe, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &broken_pipe, &previous);
    const char *outcome = stopped ? "; nothing more will be checked" : "";
    if (dprintf(STDERR_FILENO, "nantrace: %s%s\n", message, outcome) < 0 && errno == EPIPE)
        sigtimedwait(&broken_pipe, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static void say_once(const void *identity, const char *message, bool stopped)
{
    nt_lock();
    bool fresh = nt_map_add(&said, (uintptr_t)identity);
    nt_unlock();
    if (!fresh)
        return;
    print_line(message, stopped);
    nt_queue_push(
        &(nt_event){.kind = NT_EVENT_TROUBLE, .trouble = {nt_name(message), .stopped = stopped}});
}

static void say(bool stopped, const char *format, va_list arguments)
{
    char message[1024];
    vsnprintf(message, sizeof message, format, arguments);
    say_once(format, message, stopped);
}

void nt_tracer_tell(const char *message)
{
    say_once(nt_name(message), message, false);
}

void nt_tracer_warn(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(false, format, arguments);
    va_end(arguments);
}

void nt_tracer_stop(const char *format, ...)
{
    tracer_state before = state;
    while (before < STOPPED && !atomic_compare_exchange_weak(&state, &before, STOPPED))
        continue;
    if (before >= STOPPED)
        return;
    va_list arguments;
    va_start(arguments, format);
    say(true, format, arguments);
    va_end(arguments);
}

static bool is_recording(void)
{
    return recording_pid && recording_pid == getpid();
}

/* False if the recorder is stuck. */
static bool flush(void)
{
    if (!is_recording())
        return true;
    bool flushed = nt_recorder_flush();
    /* Untraced, another thread's crash would have ended the process before it got here. */
    for (int waited = 0; is_crashing && waited < CRASH_MILLISECONDS; waited++)
        nt_nap_microseconds(1000);
    return flushed;
}

void nt_tracer_flush(void)
{
    flush();
}

void nt_tracer_crashed(int signal)
{
    if (!is_recording())
        return;
    is_crashing = true;
    nt_recorder_halt(signal);
}

static void at_exit(void)
{
    /* CUDA may be torn down by the handlers that run after this one. */
    state = ENDING;
    if (flush())
        return;
    print_line("writing the trace has stalled, so its end is lost; choose a folder on a local "
               "disk with -o or NANTRACE_DIR",
               false);
    nt_recorder_mark_stall();
}

/* The child has no recorder thread. It starts one, with a file of its own, at its own first op. */
static void in_forked_child(void)
{
    nt_queue_abandon();
    nt_devices_abandon();
    nt_results_abandon();
    recording_pid = 0;
    is_crashing = false;
    state = IDLE;
}

/* Registered at the first op, so that ours runs before the exit handlers of CUDA's libraries. */
static void register_handlers(void)
{
    atexit(at_exit);
    at_quick_exit(at_exit);
    pthread_atfork(NULL, NULL, in_forked_child);
    nt_signals_watch();
}

static void start(void)
{
    static pthread_once_t handlers = PTHREAD_ONCE_INIT;
    pthread_once(&handlers, register_handlers);

    if (!nt_json_load()) {
        nt_tracer_stop("cannot load libcjson.so.1 to write the trace: install libcjson1");
        return;
    }
    bool can_unwind = nt_site_load_unwinder();

    nt_lock();
    bool started = state != IDLE || nt_recorder_start();
    if (started && state == IDLE) {
        recording_pid = getpid();
        state = RUNNING;
    }
    nt_unlock();

    if (!started)
        nt_tracer_stop("cannot start the recorder's thread: raise `ulimit -u`");
    else if (!can_unwind)
        nt_tracer_warn("cannot load libunwind.so.8, so stacks are cut short: install libunwind8");
}

bool nt_tracer_start(void)
{
    if (state == IDLE)
        start();
    return state == RUNNING;
}

bool nt_tracer_admits_op(void)
{
    if (nt_tracer_start())
        return !is_paused;
    if (state == STOPPED && !is_paused)
        nt_queue_count_drop();
    return false;
}

bool nt_tracer_is_running(void)
{
    return state == RUNNING;
}

void nt_tracer_pause(bool paused)
{
    if (atomic_exchange(&is_paused, paused) == paused || !nt_tracer_start())
        return;
    nt_lock();
    nt_known_scans_forget_all();
    nt_queue_push_locked(&(nt_event){.kind = NT_EVENT_PAUSE});
    nt_unlock();
}

void nt_tracer_begin_block(void)
{
    nt_lock();
    nt_known_scans_forget_all();
    nt_unlock();
    if (state == RUNNING)
        nt_recorder_begin_file();
    nt_tracer_start();
}

void nt_tracer_end_block(void)
{
    nt_recorder_close_file();
    nt_tracer_flush();
}

bool nt_tracer_is_paused(void)
{
    return is_paused;
}
