/* `--cupti`: counts launches by a second route, and records those that passed no hook. It only
 * observes: no CUDA call may be made from one of CUPTI's callbacks. */
#ifndef NT_CUPTI_H
#define NT_CUPTI_H

#include <stdint.h>

typedef struct {
    uint64_t launches, missed;
} nt_cupti_counts;

/* Subscribes, if that was asked for and has not been tried. Call at each op. */
void nt_cupti_start(void);

/* Gives the one subscription up, to a profiler that is about to ask for it. */
void nt_cupti_yield(void);

nt_cupti_counts nt_cupti_count(void);

#endif
