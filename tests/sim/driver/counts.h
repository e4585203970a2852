/* What tests can read of a run: totals at exit (SIM_COUNTS), and the work in order (SIM_LOG). */
#ifndef SIM_DRIVER_COUNTS_H
#define SIM_DRIVER_COUNTS_H

#include <stdint.h>

typedef enum {
    COUNT_WAITS,   /* by driver call */
    COUNT_QUERIES, /* by driver call */
    COUNT_BLAS_CALLS,
    COUNT_LAUNCHES, /* by kernel, like the rest */
    COUNT_BYTES_READ,
    COUNT_BYTES_WRITTEN,
    COUNT_INSTRUCTIONS,
    COUNT_KINDS,
} count_kind;

void counts_start(void);
void counts_add(count_kind kind, const char *name, uint64_t amount);
void counts_log(const char *kind, uint64_t stream_id, const char *name);
void counts_write(void);

#endif
