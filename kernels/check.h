/* How to launch the check kernels. This plans a launch; the caller talks to the driver. */
#ifndef NT_CHECK_H
#define NT_CHECK_H

#include <stddef.h>

#include "kernels/sample.h"
#include "kernels/stats.h"
#include "kernels/view.h"

#define NT_CHECK_MAX_JOBS   32
#define NT_CHECK_MAX_RANK   5 /* of a view, which does not count its run */
#define NT_CHECK_MAX_SHARES 1024

/* Device memory for one stream's checks: zeroed once, and then left ready by each launch.
 * Launches that may overlap in time need one each. */
#define NT_CHECK_SCRATCH_BYTES (1U << 20)

typedef enum {
    NT_JOB_SCAN,     /* statistics */
    NT_JOB_SAMPLE,   /* statistics, and a sample of one run of 16-bit elements */
    NT_JOB_SNAPSHOT, /* statistics, and a summary of each part, left in the scratch */
    NT_JOB_COMPARE,  /* statistics of the parts that differ from the snapshot, and the change */
} nt_job_kind;

/* Lies in mapped host memory. The ticket is stored last, when the scratch is ready again. */
typedef struct {
    nt_stats stats;
    nt_change change;
    uint64_t ticket;
    nt_sample sample; /* other kinds of job leave it as it is */
} nt_check_result;

typedef struct {
    nt_job_kind kind;
    nt_view view;    /* not empty; for a snapshot or a comparison, one run of floats */
    uint64_t result; /* the device address of an nt_check_result */
    uint64_t ticket;

    /* This job's is the `share`th of `shares` snapshots that the scratch holds at once. A
     * comparison repeats the view, share and shares of its snapshot, in a later launch. */
    unsigned share, shares; /* share < shares <= NT_CHECK_MAX_SHARES; a scan ignores both */
} nt_check_job;

/* A launch that is captured into a graph runs again and again, perhaps when its memory is gone. So
 * it does nothing unless a word of device memory holds its key. Address 0 is no gate. */
typedef struct {
    uint64_t address;
    uint32_t key;
} nt_check_gate;

#define NT_RELAY_BLOCKS        160
#define NT_RELAY_BLOCK_RESULTS 200
#define NT_RELAY_RING_RESULTS  65536

/* Such a launch leaves its results in blocks of device memory. After each run of the graph, a relay
 * copies them to consecutive positions of a ring in mapped host memory, and shuts the gate. */
typedef struct {
    uint64_t gate, ring;
    uint64_t first_position;
    uint32_t count;
    uint64_t blocks[NT_RELAY_BLOCKS];
} nt_check_relay;

/* The ticket of a result in the ring, which is one less while it is being written. */
NT_CONSTANT uint64_t nt_relay_ticket(uint64_t position)
{
    return 2 * (position + 1);
}

typedef struct {
    unsigned kernel; /* an index into nt_check_kernel_names */
    unsigned blocks, threads;
    uint64_t argument[4096 / sizeof(uint64_t)]; /* the kernel's one parameter */
} nt_check_launch;

#ifdef __cplusplus
extern "C" {
#endif

/* The fatbin, for cuModuleLoadData, and its kernels' names, which start with "nantrace_". */
extern const unsigned char nt_check_image[];
extern const char *const nt_check_kernel_names[];
extern const unsigned nt_check_kernel_count;
#define NT_CHECK_MAX_KERNELS 8

/* Whether the kernels take this view: they refuse too many dimensions, an inner one of 2^32 or more
 * runs, and an address that is not a multiple of the element's size. */
bool nt_check_supports(const nt_view *view);

/* Plans one launch for 1 to NT_CHECK_MAX_JOBS jobs, of any mix of kinds and formats. */
void nt_check_plan(const nt_check_job *jobs, unsigned count, uint64_t scratch,
                   unsigned multiprocessors, nt_check_launch *launch);

/* Puts a planned launch behind a gate. */
void nt_check_set_gate(nt_check_launch *launch, nt_check_gate gate);

/* Plans a launch with no job, which must be put behind a gate that never opens. */
void nt_check_plan_nothing(nt_check_launch *launch);

void nt_check_plan_relay(const nt_check_relay *relay, nt_check_launch *launch);

/* How much of the scratch is used if each job's `shares` is `thinning` times what it would be; or,
 * for 0, if there is no snapshot. */
size_t nt_check_scratch_bytes(unsigned thinning);

#ifdef __cplusplus
}
#endif
#endif
