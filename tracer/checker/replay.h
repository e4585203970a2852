/* One run of a graph that has checks in it. Its launch costs the program the same however many ops
 * it holds: the recorder makes them from the capture's patterns once the results have come. */
#ifndef NT_REPLAY_H
#define NT_REPLAY_H

#include "tracer/checker/capture.h"

typedef struct nt_replay {
    nt_capture *capture; /* holds a reference */
    const nt_site *site; /* of the launch */
    CUstream handle;
    uint32_t stream;
    uint64_t first_position; /* of its results in the device's ring */
    uint32_t count;

    /* For the recorder: the scans, by slot, of the results that have come. */
    nt_scan **scans;
    uint32_t collected;
} nt_replay;

/* These three need the device's context to be current. */

/* Maps the device's ring, unless that is done. */
bool nt_replay_prepare(nt_device *device);

/* Call before the graph is launched. Opens its gate, or returns NULL and says why not. */
nt_replay *nt_replay_begin(nt_capture *capture, const nt_site *site, CUstream handle,
                           const nt_stream *stream, const char **why_not);

/* Call after it. Has the results relayed, and hands the replay to the recorder. */
void nt_replay_end(nt_replay *replay, bool launched);

/* The rest are for the recorder, and make no CUDA call. */

/* Collects what has come. True once nothing more is awaited; with `give_up`, that is now. */
bool nt_replay_collect(nt_replay *replay, bool give_up);

/* The op that a pattern came to in this replay. NULL if memory ran out. */
nt_op *nt_replay_op(const nt_replay *replay, const nt_op *pattern);

void nt_replay_free(nt_replay *replay);

#endif
