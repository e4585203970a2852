/* The recorder's thread, which takes checked ops and writes the trace. It makes no CUDA call. */
#ifndef NT_RECORDER_H
#define NT_RECORDER_H

#include <stdbool.h>

/* Needs the lock. */
bool nt_recorder_start(void);

/* Has all that is queued recorded and the file ended, and waits for that, though not for ever.
 * Recording may go on afterwards. Safe in a signal handler. */
void nt_recorder_flush(void);

#endif
