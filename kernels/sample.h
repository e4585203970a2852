/* A few fixed elements of a 16-bit tensor. Two samples of one view show how much of it changed. */
#ifndef NT_SAMPLE_H
#define NT_SAMPLE_H

#include "kernels/bits.h"

#define NT_SAMPLE_BITS 5
#define NT_SAMPLE_SIZE (1U << NT_SAMPLE_BITS)

typedef struct {
    uint16_t bits[NT_SAMPLE_SIZE]; /* 0 past the end of a run that is shorter than this */
} nt_sample;

/* Which element of a run is the sample's `index`th: one from each equal part of the run, at an
 * uneven place in it, so that they do not all fall in one column of a matrix. */
NT_CONSTANT uint64_t nt_sample_place(uint64_t run, unsigned index)
{
    if (run <= NT_SAMPLE_SIZE)
        return index;
    uint32_t within_part = (index + 1) * 0x9E3779B1U >> NT_SAMPLE_BITS;
    uint64_t fraction = index << (32 - NT_SAMPLE_BITS) | within_part;
    return (run >> 32) * fraction + ((run & UINT32_MAX) * fraction >> 32);
}

NT_INLINE uint16_t nt_sample_element(const uint16_t *elements, uint64_t run, unsigned index)
{
    return index < run ? elements[nt_sample_place(run, index)] : 0;
}

#endif
