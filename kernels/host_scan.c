/* The scan of memory that the CPU can read: cuts a view into lines, and picks the code for them. */
#include "kernels/host_scan.h"

#include <sys/param.h>

#include "kernels/bits.h"
#include "kernels/host_rows.h"

/* A block fits the first-level cache, and its counts fit 16 bits. */
#define BLOCK_BYTES 16384

/* A shorter run is not worth setting the vector loop up for. */
#define SHORT_RUN 8

/* Below this, summing up a run's vectors costs more than copying it next to the others. */
#define PACKED_RUN_BYTES 1024

static const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;

/* Evenly spaced elements. */
typedef struct {
    const uint8_t *bytes;
    size_t count, stride;
    uint64_t offset; /* of the first, from the view's address */
} line;

typedef struct tally tally;
typedef void line_scan(tally *sums, const line *whole);

struct tally {
    nt_layout layout;
    line_scan *add_any_adjacent;
    nt_rows_reader *read_rows; /* or NULL */

    /* A block is likely to be like the one before it. */
    bool expects_tiny; /* zeros or subnormals */
    bool expects_rare; /* what is not finite, or is at the limit */

    nt_stats *stats;         /* but for what follows, which is put into it last */
    int64_t least, greatest; /* ordinals */
    uint64_t first_bad;
    struct pack *pack; /* while runs are being packed */
};

NT_INLINE void widen_range(tally *sums, int64_t least, int64_t greatest)
{
    sums->least = MIN(sums->least, least);
    sums->greatest = MAX(sums->greatest, greatest);
}

#define PASTE(first, second) first##second
#define JOIN(first, second)  PASTE(first, second)
#define NAME(stem)           JOIN(stem##_, WIDTH)

#define WIDTH 8
#include "kernels/host_line.h"
#define WIDTH 16
#include "kernels/host_line.h"
#define WIDTH 32
#include "kernels/host_line.h"
#define WIDTH 64
#include "kernels/host_line.h"

NT_INLINE void add_line(tally *sums, line whole)
{
    if (sums->layout.bytes == 1)
        add_line_8(sums, whole);
    else if (sums->layout.bytes == 2)
        add_line_16(sums, whole);
    else if (sums->layout.bytes == 4)
        add_line_32(sums, whole);
    else
        add_line_64(sums, whole);
}

/* The same source is compiled for each of these. A constant stride lets it use vector loads. */
static void add_strided(tally *sums, const line *whole)
{
    add_line(sums, *whole);
}

static void add_adjacent_portable(tally *sums, const line *whole)
{
    add_line(sums, (line){whole->bytes, whole->count, 1, whole->offset});
}

#ifdef __x86_64__
__attribute__((target("avx2"))) static void add_adjacent_avx2(tally *sums, const line *whole)
{
    add_line(sums, (line){whole->bytes, whole->count, 1, whole->offset});
}

__attribute__((target("avx512bw,avx512vl"))) static void add_adjacent_avx512(tally *sums,
                                                                             const line *whole)
{
    add_line(sums, (line){whole->bytes, whole->count, 1, whole->offset});
}
#endif

/* False, and adds nothing, if the rows hold something rare. */
static bool add_rows(tally *sums, nt_rows *rows)
{
    nt_rows_summary found;
    sums->read_rows(rows, &found);

    /* Each end of the range is the greatest magnitude of its sign, else the least of the other. */
    uint32_t sign = (uint32_t)nt_sign_bit(sums->layout);
    int64_t least = found.least_magnitude, greatest = -least;
    if (found.unsigned_max & sign)
        least = -(int64_t)(found.unsigned_max - sign);
    if (found.signed_max >= 0)
        greatest = found.signed_max;
    if ((uint64_t)MAX(-least, greatest) >= nt_limit_magnitude(sums->layout))
        return false;
    widen_range(sums, least, greatest);

    sums->expects_tiny = found.least_magnitude < nt_normal_magnitude(sums->layout);
    if (!sums->expects_tiny)
        return true;
    if (!rows->counts) {
        rows->counts = true;
        sums->read_rows(rows, &found);
    }
    sums->stats->zeros += rows->count - found.nonzero;
    sums->stats->subnormals += found.nonzero - found.normal;
    return true;
}

static uint64_t count_rare(const nt_stats *stats)
{
    return stats->at_limit + stats->non_finite[NT_NAN] + stats->non_finite[NT_POS_INF] +
           stats->non_finite[NT_NEG_INF];
}

/* `block` is whole rows. */
static void add_block(tally *sums, const line *block)
{
    nt_rows rows = {
        .bytes = block->bytes,
        .count = block->count,
        .exponent = (uint32_t)(nt_sign_bit(sums->layout) - nt_normal_magnitude(sums->layout)),
        .counts = sums->expects_tiny,
    };
    if (!sums->expects_rare && add_rows(sums, &rows))
        return;
    uint64_t before = count_rare(sums->stats);
    sums->add_any_adjacent(sums, block);
    sums->expects_rare = count_rare(sums->stats) > before;
}

static void add_adjacent(tally *sums, const line *whole)
{
    size_t size = sums->layout.bytes;
    line rest = *whole;
    while (sums->read_rows && rest.count * size >= NT_ROW_BYTES) {
        size_t bytes = MIN(rest.count * size / NT_ROW_BYTES * NT_ROW_BYTES, BLOCK_BYTES);
        line block = {rest.bytes, bytes >> __builtin_ctzll(size), 1, rest.offset};
        rest = (line){rest.bytes + bytes, rest.count - block.count, 1, rest.offset + block.count};
        add_block(sums, &block);
    }
    if (rest.count)
        sums->add_any_adjacent(sums, &rest);
}

/* Scans `first`, and a line like it at each other index of the view's `rank` outermost dimensions.
 */
static void add_lines(tally *sums, const nt_view *view, unsigned rank, line first, line_scan *scan)
{
    uint64_t indices[NT_MAX_RANK + 1];
    for (unsigned dim = 0; dim < rank; dim++)
        indices[dim] = 0;

    for (line next = first;;) {
        next.bytes = (const uint8_t *)(view->address + next.offset * sums->layout.bytes);
        scan(sums, &next);

        unsigned dim = rank;
        for (; dim > 0 && ++indices[dim - 1] == view->sizes[dim - 1]; dim--) {
            indices[dim - 1] = 0;
            next.offset -= (view->sizes[dim - 1] - 1) * view->strides[dim - 1];
        }
        if (dim == 0)
            return;
        next.offset += view->strides[dim - 1];
    }
}

/* Short runs are crossed instead: lines go along the innermost dimension, one for each element. */
static void add_view(tally *sums, const nt_view *view)
{
    unsigned inner = view->rank - 1;
    if (view->run >= MIN(SHORT_RUN, view->sizes[inner])) {
        add_lines(sums, view, view->rank, (line){.count = view->run, .stride = 1}, add_adjacent);
        return;
    }
    line across = {.count = view->sizes[inner], .stride = view->strides[inner]};
    for (; across.offset < view->run; across.offset++)
        add_lines(sums, view, inner, across, add_strided);
}

/* Runs that are copied side by side, to be scanned as one. */
typedef struct pack {
    size_t count;
    _Alignas(64) uint8_t bytes[4 * PACKED_RUN_BYTES];
} pack;

static void add_pack(tally *sums)
{
    add_adjacent(sums, &(line){sums->pack->bytes, sums->pack->count, 1, 0});
    sums->pack->count = 0;
}

static void pack_run(tally *sums, const line *run)
{
    pack *packed = sums->pack;
    size_t size = sums->layout.bytes;
    if ((packed->count + run->count) * size > sizeof packed->bytes)
        add_pack(sums);
    memcpy(packed->bytes + packed->count * size, run->bytes, run->count * size);
    packed->count += run->count;
}

/* Adds a view of short runs, such as one head of attention. False, and adds nothing, for any other;
 * or if an element is not finite, since packing loses its place. */
static bool add_by_packing(tally *sums, const nt_view *view)
{
    if (view->run < SHORT_RUN || view->run * sums->layout.bytes >= PACKED_RUN_BYTES)
        return false;
    pack packed;
    packed.count = 0;
    nt_stats stats = *sums->stats;
    tally trial = *sums;
    trial.stats = &stats;
    trial.pack = &packed;
    add_lines(&trial, view, view->rank, (line){.count = view->run, .stride = 1}, pack_run);
    add_pack(&trial);
    if (nt_stats_kinds(&stats))
        return false;
    *sums->stats = stats;
    widen_range(sums, trial.least, trial.greatest);
    return true;
}

void nt_host_scan_with(nt_vectors vectors, const nt_view *view, nt_stats *stats)
{
    static line_scan *const scans[] = {
        [NT_VECTORS_PORTABLE] = add_adjacent_portable,
#ifdef __x86_64__
        [NT_VECTORS_AVX2] = add_adjacent_avx2,
        [NT_VECTORS_AVX512] = add_adjacent_avx512,
#endif
    };
    *stats = (nt_stats){.elements = nt_view_elements(view)};
    if (stats->elements == 0)
        return;

    tally sums = {.layout = layouts[view->format],
                  .add_any_adjacent = scans[vectors],
                  .stats = stats,
                  .least = INT64_MAX,
                  .greatest = INT64_MIN,
                  .first_bad = UINT64_MAX};
    if (nt_is_float(sums.layout))
        sums.read_rows = nt_rows_reader_for(vectors, sums.layout.bytes);
    if (view->rank == 0)
        add_adjacent(&sums, &(line){(const uint8_t *)(uintptr_t)view->address, view->run, 1, 0});
    else if (!add_by_packing(&sums, view))
        add_view(&sums, view);
    if (sums.least <= sums.greatest) {
        stats->min = nt_ordinal_value(sums.layout, sums.least);
        stats->max = nt_ordinal_value(sums.layout, sums.greatest);
    }
    if (sums.first_bad != UINT64_MAX)
        stats->first_bad = sums.first_bad;
}

nt_vectors nt_host_vectors(void)
{
#ifdef __x86_64__
    /* VBMI2 marks the processors that do not slow their clocks for 512-bit vectors. */
    if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vl"))
        return NT_VECTORS_AVX512;
    if (__builtin_cpu_supports("avx2"))
        return NT_VECTORS_AVX2;
#endif
    return NT_VECTORS_PORTABLE;
}

void nt_host_scan(const nt_view *view, nt_stats *stats)
{
    nt_host_scan_with(nt_host_vectors(), view, stats);
}
