/* A tiny device for the interpreter's tests. */
#ifndef TESTS_UNIT_PTX_RIG_H
#define TESTS_UNIT_PTX_RIG_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "tests/sim/ptx/ptx.h"

#define ARRAY_LENGTH(array) (sizeof(array) / sizeof *(array))
#define TEST(name)          static void name(__attribute__((unused)) void **state)

enum {
    BUFFER_WORDS = 256
};

/* Zeroed before each run. */
extern uint64_t buffer[BUFFER_WORDS];
extern ptx_counters counters;
extern const ptx_memory device_memory;

/* The body of a kernel. It finds the buffer's address in %base, its thread and block numbers in
 * %thread and %block, and has registers %p0.., %h0.., %r0.. and %d0.. of 1, 16, 32 and 64 bits.
 * Whatever is in %out when it reaches `done` goes to the buffer at its thread's global index. */
typedef struct {
    const char *body;
    const char *declarations; /* before the kernel */
    uint32_t threads, blocks; /* 1 if not given */
    uint32_t dynamic_shared_bytes;
    uint64_t seed;
} test_kernel;

ptx_status run_kernel(test_kernel wanted);

/* Fails the test, with the interpreter's message, unless the kernel succeeds. */
void expect_success(test_kernel wanted);

#endif
