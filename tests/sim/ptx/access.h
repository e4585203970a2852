/* Turns device addresses into host pointers, and fails for any access that is not allowed. */
#ifndef SIM_PTX_ACCESS_H
#define SIM_PTX_ACCESS_H

#include "tests/sim/ptx/machine.h"

enum {
    ACCESS_READ = 1,
    ACCESS_WRITE = 2
};

typedef struct {
    state_space space;
    uint32_t bytes;
    uint32_t alignment; /* a power of two */
    unsigned direction;
} memory_access;

/* Both count the bytes of global memory that are accessed. */
uint8_t *locate(warp *w, unsigned lane, uint64_t address, memory_access access);
void locate_lanes(warp *w, lane_mask lanes, const uint64_t *bases, int64_t offset,
                  memory_access access, uint8_t *pointers[restrict WARP_SIZE]);

/* An instruction's access to its whole vector. */
static inline memory_access access_of(const instruction *in, unsigned direction)
{
    uint32_t bytes = in->vector_length * in->type->bits / 8;

    return (memory_access){in->space, bytes, bytes, direction};
}

/* Constant sizes, so that each is one access of the host's, which another thread cannot see torn.
 */
static inline uint64_t load_bits(const uint8_t *from, unsigned bits)
{
    uint8_t byte;
    uint16_t half;
    uint32_t word;
    uint64_t whole;

    switch (bits) {
    case 8:
        memcpy(&byte, from, sizeof byte);
        return byte;
    case 16:
        memcpy(&half, from, sizeof half);
        return half;
    case 32:
        memcpy(&word, from, sizeof word);
        return word;
    default:
        memcpy(&whole, from, sizeof whole);
        return whole;
    }
}

static inline void store_bits(uint8_t *to, unsigned bits, uint64_t value)
{
    switch (bits) {
    case 8:
        memcpy(to, &value, sizeof(uint8_t));
        break;
    case 16:
        memcpy(to, &value, sizeof(uint16_t));
        break;
    case 32:
        memcpy(to, &value, sizeof(uint32_t));
        break;
    default:
        memcpy(to, &value, sizeof(uint64_t));
    }
}

/* For tables of forms: a predicate has no size in memory. */
static inline bool has_whole_bytes(const instruction *in)
{
    return in->type->bits >= 8;
}

#endif
