/* Seeded views and contents, for the tests of the host and device scans. */
#ifndef TEST_SAMPLES_H
#define TEST_SAMPLES_H

#include <stddef.h>

#include "kernels/stats.h"
#include "kernels/view.h"

/* All ones: NaN in every float format. */
#define POISON 0xFF

#define FOR_EACH_FORMAT(format)                                                                    \
    for (nt_format format = NT_NO_FORMAT + 1; (format) < NT_FORMAT_COUNT; (format)++)
#define FOR_EACH_FLOAT(format)                                                                     \
    for (nt_format format = NT_NO_FORMAT + 1; nt_format_is_float(format); (format)++)

typedef enum {
    ANY_BITS,
    CLEAN,
    POSITIVE,
    NEGATIVE,
    HALF_TINY,   /* zeros and subnormals among clean values */
    FEW_EDGES,   /* rare values from edge_bits() */
    HALF_MASKED, /* -Inf, where the format has it */
    NOTHING_FINITE,
    CONTENT_COUNT
} content;

void seed_random(uint64_t seed);
uint64_t random_bits(void);
uint64_t random_below(uint64_t bound);
nt_format random_format(void);

/* A view at address 0, of up to `most_rank` outer dimensions and about `most_elements`. */
nt_view random_view(nt_format format, unsigned most_rank, uint64_t most_elements);
nt_view flat_view(uint64_t address, nt_format format, uint64_t elements);
size_t span_bytes(const nt_view *view);

/* The patterns on either side of each border between classes, of both signs. */
#define EDGE_COUNT 32
uint64_t edge_bits(nt_format format, unsigned index);

/* A NaN as GPUs compute it, or an Inf. A format with no Inf gives its NaN. */
uint64_t non_finite_bits(nt_format format, nt_kind kind);

void put_element(uint8_t *bytes, nt_format format, uint64_t offset, uint64_t bits);

/* Fills the view's elements in `bytes`, and poisons the gaps between them. */
void fill_view(uint8_t *bytes, const nt_view *view, content kind);

#endif
