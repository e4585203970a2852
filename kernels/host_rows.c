/* Compilers make such loops only by luck, so they are spelt out in intrinsics. */
#include "kernels/host_rows.h"

#ifdef __x86_64__

#include <immintrin.h>
#include <string.h>
#include <sys/param.h>

#define PASTE(a, b, c, d) a##b##c##d
#define JOIN(a, b, c, d)  PASTE(a, b, c, d)

#define TARGET      "avx2"
#define VECTOR_BITS 256
#define WIDTH       16
#include "kernels/host_rows_loop.h"
#define WIDTH 32
#include "kernels/host_rows_loop.h"
#undef TARGET
#undef VECTOR_BITS

#define TARGET      "avx512bw,avx512vl"
#define VECTOR_BITS 512
#define WIDTH       16
#include "kernels/host_rows_loop.h"
#define WIDTH 32
#include "kernels/host_rows_loop.h"

nt_rows_reader *nt_rows_reader_for(nt_vectors vectors, unsigned bytes)
{
    static nt_rows_reader *const readers[][sizeof(uint64_t) + 1] = {
        [NT_VECTORS_AVX2] = {[2] = read_rows_256_16, [4] = read_rows_256_32},
        [NT_VECTORS_AVX512] = {[2] = read_rows_512_16, [4] = read_rows_512_32},
    };
    return readers[vectors][bytes];
}

#else

nt_rows_reader *nt_rows_reader_for(nt_vectors vectors, unsigned bytes)
{
    (void)vectors;
    (void)bytes;
    return NULL;
}

#endif
