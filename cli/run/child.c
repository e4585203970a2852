/* Runs the traced program so that neither it nor our caller can tell that we stand between them. */
#include "cli/run/child.h"

#include "cli/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    GRACE_SECONDS = 5,
    STOP_POLL_MILLISECONDS = 20,
    SHELL_SIGNAL_BASE = 128,
};

static sigset_t only(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

void child_hold_signals(struct child *child)
{
    /* The terminal stops a background job with these two, and we are part of the job. */
    sigfillset(&child->held_signals);
    sigdelset(&child->held_signals, SIGTTIN);
    sigdelset(&child->held_signals, SIGTTOU);
    sigprocmask(SIG_BLOCK, &child->held_signals, &child->inherited_mask);

    /* While SIGCHLD is ignored, a child's status is thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->inherited_sigchld);
}

static _Noreturn void become_program(const struct child *child, const char *program,
                                     char *const *command, int failure_pipe)
{
    sigaction(SIGCHLD, &child->inherited_sigchld, NULL);
    sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
    execvp(program, command); /* unlike execv(), it runs a script that has no #! line */

    int error = errno;
    if (write(failure_pipe, &error, sizeof error) < 0)
        perror(program);
    _exit(EXIT_FAILURE);
}

int child_start(struct child *child, const char *program, char *const *command, bool stoppable)
{
    if (stoppable) {
        child->strangers = list_descendants(&(struct processes){0});
        prctl(PR_SET_CHILD_SUBREAPER, 1); /* an orphan stays our descendant */
    }

    int failure_pipe[2];
    if (pipe2(failure_pipe, O_CLOEXEC) != 0)
        return errno;
    sigpending(&child->early_signals);
    child->pid = fork();
    if (child->pid == 0)
        become_program(child, program, command, failure_pipe[1]);

    int error = child->pid < 0 ? errno : 0;
    close(failure_pipe[1]);
    if (read(failure_pipe[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(failure_pipe[0]);
    return error;
}

static void reap(struct child *child)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        if (pid == child->pid) {
            child->ended = true;
            child->status = status;
        }
    }
}

/* A terminal signals its whole foreground group, but on hanging up only the session's leader. */
static bool terminal_told_child(const struct child *child, const siginfo_t *signal)
{
    int number = signal->si_signo;
    if (signal->si_code != SI_KERNEL || getpgid(child->pid) != getpgrp() ||
        sigismember(&child->early_signals, number))
        return false;
    if (number == SIGHUP)
        return getsid(0) != getpid();
    return number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH;
}

static bool should_forward(const struct child *child, const siginfo_t *signal)
{
    /* Our own are SIGPIPE and the like. The child's were meant for its parent or its group. */
    bool from_inside =
        signal->si_code == SI_USER && (signal->si_pid == getpid() || signal->si_pid == child->pid);
    return !child->ended && signal->si_signo != SIGCHLD && !from_inside &&
           !terminal_told_child(child, signal);
}

static bool asks_us_to_end(const struct child *child, int number, const siginfo_t *signal)
{
    bool is_ending = number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
    return is_ending && !(signal->si_code == SI_USER && signal->si_pid == child->pid);
}

/* Lets a held signal have its effect on us. */
static void suffer(int number)
{
    sigset_t set = only(number);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

void child_wait(struct child *child, long milliseconds)
{
    struct timespec patience = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    siginfo_t signal;
    int number = sigtimedwait(&child->held_signals, &signal, &patience);
    if (number > 0 && should_forward(child, &signal))
        kill(child->pid, number);
    if (number > 0)
        sigdelset(&child->early_signals, number);
    if (asks_us_to_end(child, number, &signal))
        child->interruption = number;
    if (number == SIGTSTP)
        suffer(SIGTSTP);
    reap(child);
}

/* Returns whether there were any. Signal 0 only asks that. */
static bool signal_family(const struct child *child, int number)
{
    struct processes family = list_descendants(&child->strangers);
    for (size_t index = 0; index < family.count; index++)
        kill(family.items[index].pid, number);
    free(family.items);

    if (family.count == 0 && !child->ended) /* there is no /proc */
        kill(child->pid, number);
    return family.count > 0 || !child->ended;
}

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Repeats the signal, for those born meanwhile. Returns whether all ended in the grace period. */
static bool outlast_family(struct child *child, int number)
{
    double deadline = monotonic_seconds() + GRACE_SECONDS;
    while (signal_family(child, number)) {
        if (monotonic_seconds() > deadline)
            return false;
        child_wait(child, STOP_POLL_MILLISECONDS);
    }
    return true;
}

void child_stop(struct child *child)
{
    signal_family(child, SIGTERM);
    signal_family(child, SIGCONT); /* a suspended process could not act on it */
    if (outlast_family(child, 0))
        return;

    say("the program is still running %d seconds after SIGTERM; killing it", GRACE_SECONDS);
    if (!outlast_family(child, SIGKILL))
        say("some of its processes cannot be killed");
    while (!child->ended)
        child_wait(child, STOP_POLL_MILLISECONDS);
}

void child_allow_interrupt(const struct child *child)
{
    sigset_t interrupt = only(SIGINT);
    sigtimedwait(&interrupt, NULL, &(struct timespec){0}); /* this one was meant for the child */
    if (!sigismember(&child->inherited_mask, SIGINT))
        sigprocmask(SIG_UNBLOCK, &interrupt, NULL);
}

int die_of_signal(int number)
{
    fflush(NULL);
    prctl(PR_SET_DUMPABLE, 0); /* our core would take the place of the program's */
    signal(number, SIG_DFL);
    suffer(number);
    return SHELL_SIGNAL_BASE + number;
}
