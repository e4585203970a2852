/* Runs the traced program so that neither it nor our caller can tell that we stand between them. */
#ifndef NT_CLI_RUN_CHILD_H
#define NT_CLI_RUN_CHILD_H

#include "cli/run/family.h"

#include <signal.h>
#include <stdbool.h>

struct child {
    pid_t pid;
    bool ended;
    int status;       /* as waitpid() gives it, once it has ended */
    int interruption; /* a signal that asked us to end, or 0 */

    sigset_t held_signals;
    sigset_t early_signals; /* those that came before it existed */
    sigset_t inherited_mask;
    struct sigaction inherited_sigchld;
    struct processes strangers; /* children that we had already, such as a shell's >(tee log) */
};

/* From here on, signals wait for child_wait() to pass them on, and a broken pipe cannot end us. */
void child_hold_signals(struct child *child);

/* Returns 0, or the errno value with which it failed. `stoppable` is needed for child_stop(). */
int child_start(struct child *child, const char *program, char *const *command, bool stoppable);

/* Returns at its end, at a signal, or when the time is up. */
void child_wait(struct child *child, long milliseconds);

/* Ends it and all its descendants: with SIGTERM, and after a grace period with SIGKILL. */
void child_stop(struct child *child);

/* Once it has ended, lets a further Ctrl-C end us. */
void child_allow_interrupt(const struct child *child);

/* Ends us as the signal ended the child. If that cannot be, returns a shell's status for it. */
int die_of_signal(int number);

double monotonic_seconds(void);

#endif
