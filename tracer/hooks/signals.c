#include "tracer/hooks/signals.h"

#include <pthread.h>
#include <signal.h>

#include "tracer/base/array.h"
#include "tracer/core/tracer.h"

static const int crashes[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

/* The signal is blocked until this returns, so a core dump shows the place of the crash. */
static void on_crash(int number)
{
    nt_tracer_crashed(number);
    sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    pthread_kill(pthread_self(), number);
}

static void watch(int number)
{
    struct sigaction action;
    if (sigaction(number, NULL, &action) != 0 || action.sa_handler != SIG_DFL)
        return;
    action = (struct sigaction){.sa_handler = on_crash, .sa_flags = SA_ONSTACK};
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void nt_signals_watch(void)
{
    for (size_t i = 0; i < NT_COUNT(crashes); i++)
        watch(crashes[i]);
}

void nt_signals_watch_one(int number)
{
    for (size_t i = 0; i < NT_COUNT(crashes); i++) {
        if (crashes[i] == number)
            watch(number);
    }
}
