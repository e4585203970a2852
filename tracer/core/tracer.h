/* The tracer's life in a process. Until the first op there is no thread, no file and no CUDA call,
 * so a shell or a compiler that inherits the shim pays only for loading it. */
#ifndef NT_TRACER_H
#define NT_TRACER_H

#include <stdbool.h>

#define NT_EXPORT       __attribute__((visibility("default")))
#define NT_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) _Thread_local

/* Starts the tracer if this is the first op. False if ops are not to be checked. */
bool nt_tracer_start(void);

/* The same, for an op. One that comes after trouble has stopped the tracer is counted. */
bool nt_tracer_admits_op(void);

/* Whether it has started, and has not stopped. */
bool nt_tracer_is_running(void);

/* While paused, no op is checked or counted. */
void nt_tracer_pause(bool paused);
bool nt_tracer_is_paused(void);

/* Between these, a block of the program has a trace of its own, in NANTRACE_DIR. */
void nt_tracer_begin_block(void);
void nt_tracer_end_block(void);

/* Says, on stderr and in the trace, what the tracer could not do. Each `format` is said once. */
__attribute__((format(printf, 1, 2))) void nt_tracer_warn(const char *format, ...);

/* The same, for a message that is not a format. Each one is said once. */
void nt_tracer_tell(const char *message);

/* The same, and checks nothing more. The program goes on. */
__attribute__((format(printf, 1, 2))) void nt_tracer_stop(const char *format, ...);

/* Completes the trace, as the process is about to end or be replaced. Safe in a signal handler
 * and after vfork(). */
void nt_tracer_flush(void);

/* The same, as the process is about to die of this signal. */
void nt_tracer_crashed(int signal);

#endif
