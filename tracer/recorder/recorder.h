/* The recorder's thread, which takes checked ops and writes the trace. It makes no CUDA call. */
#ifndef NT_RECORDER_H
#define NT_RECORDER_H

#include <stdbool.h>

/* Needs the lock. */
bool nt_recorder_start(void);

/* Ends the file for good: what follows is written nowhere, until nt_recorder_begin_file() starts
 * afresh, with the settings that the environment then holds. */
void nt_recorder_close_file(void);
void nt_recorder_begin_file(void);

/* Has all that is queued recorded and the file ended, and waits for that, though not for ever.
 * Recording may go on afterwards. False if the recorder is stuck. Safe in a signal handler. */
bool nt_recorder_flush(void);

/* The same, but the file ends with the step so far and the signal that is ending the process. */
void nt_recorder_halt(int signal);

/* Leaves word in the trace's folder of a recorder that is stuck. */
void nt_recorder_mark_stall(void);

#endif
