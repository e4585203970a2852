/* The ways out of a process that skip exit handlers. Each completes the trace first. */
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/base/loader.h"
#include "tracer/core/tracer.h"
#include "tracer/hooks/signals.h"

#define WAYS_OUT(X) X(_exit) X(execv) X(execve) X(execvp) X(execvpe) X(fexecve) X(raise)

#define POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
static struct {
    WAYS_OUT(POINTER)
} real;

/* Done at load, since these may be called where the loader may not: in a signal handler, or after
 * vfork(). */
__attribute__((constructor)) static void find_real(void)
{
#define FIND(name) real.name = (__typeof__(real.name))nt_loader_symbol(RTLD_NEXT, #name);
    WAYS_OUT(FIND)
}

static void prepare_to_leave(void)
{
    int saved_errno = errno;
    if (!real.execve)
        find_real(); /* an earlier library's constructor got here first */
    nt_tracer_flush();
    errno = saved_errno;
}

NT_EXPORT void _exit(int status)
{
    prepare_to_leave();
    real._exit(status);
    __builtin_unreachable();
}

NT_EXPORT void _Exit(int status)
{
    _exit(status);
}

/* A crash handler of the program's, such as Python's faulthandler, ends by putting the default back
 * and raising its signal again. */
NT_EXPORT int raise(int number)
{
    if (!real.raise)
        find_real();
    if (nt_tracer_is_running())
        nt_signals_watch_one(number);
    return real.raise(number);
}

NT_EXPORT int execv(const char *path, char *const argv[])
{
    prepare_to_leave();
    return real.execv(path, argv);
}

NT_EXPORT int execve(const char *path, char *const argv[], char *const envp[])
{
    prepare_to_leave();
    return real.execve(path, argv, envp);
}

NT_EXPORT int execvp(const char *file, char *const argv[])
{
    prepare_to_leave();
    return real.execvp(file, argv);
}

NT_EXPORT int execvpe(const char *file, char *const argv[], char *const envp[])
{
    prepare_to_leave();
    return real.execvpe(file, argv, envp);
}

NT_EXPORT int fexecve(int descriptor, char *const argv[], char *const envp[])
{
    prepare_to_leave();
    return real.fexecve(descriptor, argv, envp);
}

/* glibc's list forms call its vector forms directly, past the hooks above. The list is gathered on
 * the stack, as it is there, since malloc is barred after vfork(). */
static int exec_list(__typeof__(execve) *exec, const char *program, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counted;
    va_copy(counted, rest);
    size_t count = 1;
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);

    char *argv[count];
    argv[0] = (char *)first;
    for (size_t i = 1; i < count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(program, argv, has_environment ? va_arg(rest, char **) : environ);
}

#define LIST_FORM(name, vector_form, has_environment)                                              \
    NT_EXPORT int name(const char *program, const char *first, ...)                                \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int status = exec_list(vector_form, program, first, rest, has_environment);                \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }

LIST_FORM(execl, execve, false)
LIST_FORM(execle, execve, true)
LIST_FORM(execlp, execvpe, false)
