/* The reference scan, written from the formats' definitions and not from the product's table. */
#include "tests/kernels/reference.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "tests/kernels/cmocka.h"

static const struct {
    double least_normal, limit;
} ranges[NT_FORMAT_COUNT] = {
    [NT_FP16] = {0x1p-14, 65504},   [NT_BF16] = {0x1p-126, 0x1.FEp127},
    [NT_FP32] = {FLT_MIN, FLT_MAX}, [NT_FP64] = {DBL_MIN, DBL_MAX},
    [NT_FP8_E4M3] = {0x1p-6, 448},  [NT_FP8_E5M2] = {0x1p-14, 57344},
};

static double fp32_value(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double fp64_value(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static double fp16_value(uint64_t bits)
{
    int exponent = (int)(bits >> 10 & 31);
    double sign = bits & 0x8000 ? -1 : 1, fraction = (double)(bits & 1023) / 1024;
    if (exponent == 31)
        return fraction > 0 ? NAN : sign * INFINITY;
    return sign * (exponent ? ldexp(1 + fraction, exponent - 15) : ldexp(fraction, -14));
}

static double e4m3_value(uint64_t bits)
{
    int exponent = (int)(bits >> 3 & 15);
    double sign = bits & 0x80 ? -1 : 1, fraction = (double)(bits & 7) / 8;
    if ((bits & 0x7F) == 0x7F)
        return NAN;
    return sign * (exponent ? ldexp(1 + fraction, exponent - 7) : ldexp(fraction, -6));
}

double reference_value(nt_format format, uint64_t bits)
{
    switch (format) {
    case NT_FP16:
        return fp16_value(bits);
    case NT_BF16:
        return fp32_value((uint32_t)bits << 16);
    case NT_FP32:
        return fp32_value((uint32_t)bits);
    case NT_FP64:
        return fp64_value(bits);
    case NT_FP8_E4M3:
        return e4m3_value(bits);
    case NT_FP8_E5M2:
        return fp16_value(bits << 8);
    case NT_INT8:
        return (int8_t)bits;
    case NT_INT16:
        return (int16_t)bits;
    case NT_INT32:
        return (int32_t)bits;
    default:
        return (double)(int64_t)bits;
    }
}

uint64_t reference_offset(const nt_view *view, uint64_t index)
{
    uint64_t offset = index % view->run;
    index /= view->run;
    for (unsigned dim = view->rank; dim-- > 0; index /= view->sizes[dim])
        offset += index % view->sizes[dim] * view->strides[dim];
    return offset;
}

static void add_non_finite(nt_stats *stats, double value, uint64_t offset)
{
    if (!nt_stats_kinds(stats) || offset < stats->first_bad)
        stats->first_bad = offset;
    if (offset > stats->last_bad)
        stats->last_bad = offset;
    stats->non_finite[isnan(value) ? NT_NAN : value > 0 ? NT_POS_INF : NT_NEG_INF]++;
}

static void add_finite(nt_stats *stats, nt_format format, double value)
{
    if (value == 0) {
        stats->zeros++;
        value = 0; /* not -0 */
    } else {
        stats->subnormals += fabs(value) < ranges[format].least_normal;
        stats->at_limit += fabs(value) == ranges[format].limit;
    }
    stats->min = fmin(stats->min, value);
    stats->max = fmax(stats->max, value);
}

nt_stats reference_scan(const nt_view *view, const uint8_t *bytes)
{
    size_t size = nt_format_bytes(view->format);
    nt_stats stats = {.elements = nt_view_elements(view), .min = INFINITY, .max = -INFINITY};
    for (uint64_t index = 0; index < stats.elements; index++) {
        uint64_t offset = reference_offset(view, index), bits = 0;
        memcpy(&bits, bytes + offset * size, size);
        double value = reference_value(view->format, bits);
        if (isfinite(value))
            add_finite(&stats, view->format, value);
        else
            add_non_finite(&stats, value, offset);
    }
    if (stats.min > stats.max)
        stats.min = stats.max = 0;
    return stats;
}

static void print_stats(const char *label, const nt_stats *stats)
{
    print_error("%s: %" PRIu64 " elements, %" PRIu64 " NaN, %" PRIu64 " +Inf, %" PRIu64
                " -Inf, at %" PRIu64 " to %" PRIu64 "; ",
                label, stats->elements, stats->non_finite[NT_NAN], stats->non_finite[NT_POS_INF],
                stats->non_finite[NT_NEG_INF], stats->first_bad, stats->last_bad);
    print_error("%" PRIu64 " zeros, %" PRIu64 " subnormal, %" PRIu64 " at the limit; %a to %a\n",
                stats->zeros, stats->subnormals, stats->at_limit, stats->min, stats->max);
}

void assert_same_stats(const nt_view *view, const nt_stats *found, const nt_stats *expected)
{
    if (memcmp((const uint8_t *)found, (const uint8_t *)expected, sizeof *found) == 0)
        return;
    print_error("%s at %#" PRIx64 ", runs of %" PRIu64, nt_format_name(view->format), view->address,
                view->run);
    for (unsigned dim = 0; dim < view->rank; dim++)
        print_error(", %" PRIu64 " by %" PRIu64, view->sizes[dim], view->strides[dim]);
    print_error("\n");
    print_stats("found   ", found);
    print_stats("expected", expected);
    fail();
}
