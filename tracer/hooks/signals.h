/* Completes the trace when the process crashes, and then lets it die as it would have. */
#ifndef NT_SIGNALS_H
#define NT_SIGNALS_H

/* Takes over the signals of a crash for which the program has set nothing. */
void nt_signals_watch(void);

/* The same for one signal; any that is not a crash's is left alone. Safe in a signal handler. */
void nt_signals_watch_one(int number);

#endif
