/* Questions about a format, answered from the table. */
#include "kernels/format.h"

#include <math.h>

#include "kernels/bits.h"

#define NAME_ROW(id, name, ...) [id] = (name),
static const char *const names[NT_FORMAT_COUNT] = {NT_FORMATS(NAME_ROW)};
static const nt_layout layouts[NT_FORMAT_COUNT] = NT_LAYOUTS;

const char *nt_format_name(nt_format format)
{
    return names[format];
}

nt_format nt_format_named(const char *name)
{
    for (nt_format format = NT_NO_FORMAT + 1; name && format < NT_FORMAT_COUNT; format++) {
        if (strcmp(name, names[format]) == 0)
            return format;
    }
    return NT_NO_FORMAT;
}

unsigned nt_format_bytes(nt_format format)
{
    return layouts[format].bytes;
}

bool nt_format_is_float(nt_format format)
{
    return nt_is_float(layouts[format]);
}

double nt_format_max(nt_format format)
{
    nt_layout layout = layouts[format];
    if (nt_is_float(layout))
        return nt_ordinal_value(layout, (int64_t)nt_limit_magnitude(layout));
    if (format == NT_BOOL)
        return 1;
    uint64_t sign = nt_sign_bit(layout);
    return nt_ordinal_value(layout,
                            (int64_t)((layout.encoding == NT_SIGNED ? sign : 2 * sign) - 1));
}

double nt_format_min_normal(nt_format format)
{
    return nt_ordinal_value(layouts[format], (int64_t)nt_normal_magnitude(layouts[format]));
}

double nt_format_min_subnormal(nt_format format)
{
    return nt_ordinal_value(layouts[format], 1);
}

double nt_format_decode(nt_format format, const void *bytes)
{
    nt_layout layout = layouts[format];
    uint64_t bits = 0;
    memcpy(&bits, bytes, layout.bytes); /* every host that CUDA supports is little-endian */
    if (!nt_is_float(layout))
        return nt_ordinal_value(layout, nt_ordinal(layout, bits));

    uint64_t magnitude = bits & ~nt_sign_bit(layout);
    if (magnitude >= nt_nan_magnitude(layout))
        return NAN;
    double value = magnitude > nt_limit_magnitude(layout)
                       ? INFINITY
                       : nt_ordinal_value(layout, (int64_t)magnitude);
    return bits == magnitude ? value : -value;
}
