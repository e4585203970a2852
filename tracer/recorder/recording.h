/* What each event does to a process's file. All of it runs on the recorder's thread. */
#ifndef NT_RECORDING_H
#define NT_RECORDING_H

#include "tracer/recorder/queue.h"
#include "tracer/recorder/triggers.h"

/* `recording` must be all zeros. */
void nt_recording_begin(nt_recording *recording, const nt_settings *settings);

/* False if the event is an op whose results have yet to come. */
bool nt_recording_take(nt_recording *recording, const nt_event *event, bool give_up);

void nt_recording_write_coverage(nt_recording *recording);

/* Writes all that was held back, and `end`. Recording may go on afterwards. */
void nt_recording_end_file(nt_recording *recording);

/* The same for a process that a signal is ending. Its step stays open, and there is no `end`. */
void nt_recording_halt(nt_recording *recording, int signal);

#endif
