/* Scans one tensor of a file, a piece at a time. A mapping would be no quicker, and would kill us
 * if the file were cut short meanwhile. */
#include "cli/scan/checkpoint.h"
#include "kernels/host_scan.h"

#include <limits.h>
#include <stdalign.h>
#include <sys/param.h>

#define PIECE_BYTES (256 * 1024) /* stays in the cache between the read and the scan */

/* The least magnitude that rounds to more than the format's greatest. Ties go to even. */
static double overflow_threshold(nt_format format)
{
    double greatest = nt_format_max(format);
    double spacing =
        ldexp(nt_format_min_subnormal(format) / nt_format_min_normal(format), ilogb(greatest));
    double halfway = greatest + spacing / 2;
    return fmod(greatest / spacing, 2) == 1 ? halfway : nextafter(halfway, INFINITY);
}

static uint64_t count_beyond(nt_format format, const uint8_t *bytes, size_t size, double threshold)
{
    uint64_t count = 0;
    for (size_t offset = 0; offset < size; offset += nt_format_bytes(format)) {
        double value = nt_format_decode(format, bytes + offset);
        count += isfinite(value) && fabs(value) >= threshold;
    }
    return count;
}

static nt_stats scan_numbers(nt_format format, const uint8_t *bytes, size_t size)
{
    int64_t elements = (int64_t)(size / nt_format_bytes(format)), stride = 1;
    nt_view view = nt_view_of((uintptr_t)bytes, format, 1, &elements, &stride);
    nt_stats stats;
    nt_host_scan(&view, &stats);
    return stats;
}

static nt_stats scan_for_nan(uint8_t nan, const uint8_t *bytes, size_t size)
{
    nt_stats stats = {.elements = size};
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == nan && stats.non_finite[NT_NAN]++ == 0)
            stats.first_bad = i;
    }
    return stats;
}

static bool has_finite(const nt_stats *stats)
{
    return nt_scan_has_finite(&(nt_scan){.stats = *stats});
}

static void add_piece(nt_stats *whole, const nt_stats *piece)
{
    if (nt_stats_kinds(piece) && !nt_stats_kinds(whole))
        whole->first_bad = whole->elements + piece->first_bad;
    if (has_finite(piece)) {
        whole->min = has_finite(whole) ? fmin(whole->min, piece->min) : piece->min;
        whole->max = has_finite(whole) ? fmax(whole->max, piece->max) : piece->max;
    }
    whole->elements += piece->elements;
    for (int kind = 0; kind < NT_KIND_COUNT; kind++)
        whole->non_finite[kind] += piece->non_finite[kind];
    whole->zeros += piece->zeros;
    whole->subnormals += piece->subnormals;
}

/* 2 for a complex number. */
static unsigned numbers_in_element(const struct dtype *dtype)
{
    return dtype->format ? dtype->bits / CHAR_BIT / nt_format_bytes(dtype->format) : 1;
}

static void locate_first_bad(struct tensor *tensor)
{
    nt_integers *indices = &tensor->scan.first_bad;
    indices->count = tensor->shape.count;
    indices->items = XCNEWVEC(uint64_t, indices->count);
    uint64_t rest = tensor->scan.stats.first_bad / numbers_in_element(tensor->dtype);
    for (size_t dim = indices->count; dim-- > 0; rest /= tensor->shape.items[dim])
        indices->items[dim] = rest % tensor->shape.items[dim];
}

bool tensor_scan(int descriptor, struct tensor *tensor, nt_format target, nt_error *error)
{
    static alignas(64) uint8_t bytes[PIECE_BYTES];
    const struct dtype *dtype = tensor->dtype;
    if (!dtype->format && !dtype->nan) {
        tensor->scan.stats.elements = (tensor->end - tensor->begin) * CHAR_BIT / dtype->bits;
        return true;
    }

    double threshold = overflow_threshold(target);
    for (uint64_t offset = tensor->begin; offset < tensor->end; offset += sizeof bytes) {
        size_t size = MIN(sizeof bytes, tensor->end - offset);
        if (!safetensors_read(descriptor, tensor->file, offset, bytes, size, error))
            return false;
        nt_stats piece = dtype->format ? scan_numbers(dtype->format, bytes, size)
                                       : scan_for_nan(dtype->nan, bytes, size);
        if (nt_stats_magnitude(&piece) >= threshold)
            tensor->beyond += count_beyond(dtype->format, bytes, size, threshold);
        add_piece(&tensor->scan.stats, &piece);
    }
    if (tensor_is_not_finite(tensor))
        locate_first_bad(tensor);

    double magnitude = nt_scan_magnitude(&tensor->scan);
    tensor->vanishes = magnitude > 0 && magnitude <= nt_format_min_subnormal(target) / 2;
    return true;
}

bool tensor_is_not_finite(const struct tensor *tensor)
{
    return nt_scan_kinds(&tensor->scan);
}

bool tensor_does_not_fit(const struct tensor *tensor)
{
    return tensor->beyond || tensor->vanishes;
}

bool tensor_has_range(const struct tensor *tensor)
{
    return tensor->dtype->format && nt_scan_has_finite(&tensor->scan);
}

const char *tensor_format_name(const struct tensor *tensor)
{
    const struct dtype *dtype = tensor->dtype;
    bool is_ours = dtype->format && numbers_in_element(dtype) == 1;
    return is_ours ? nt_format_name(dtype->format) : dtype->name;
}
