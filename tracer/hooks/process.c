/* The ways out of a process that skip exit handlers. Each completes the trace first. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "tracer/base/loader.h"
#include "tracer/core/tracer.h"

#define WAYS_OUT(X) X(_exit) X(execv) X(execve) X(execvp) X(execvpe)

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
    if (!real.execvpe)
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
