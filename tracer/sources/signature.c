#include "tracer/sources/signature.h"

#include <stdlib.h>
#include <string.h>

#include "tracer/base/array.h"
#include "tracer/base/demangle.h"

/* Unsigned chars and shorts and integer vectors are left out: they often hold floats' bits. */
static const struct {
    const char *name;
    nt_format format;
    bool carrier;
} element_types[] = {
    {"float", NT_FP32, false},
    {"float2", NT_FP32, true},
    {"float3", NT_FP32, false},
    {"float4", NT_FP32, true},
    {"double", NT_FP64, false},
    {"double2", NT_FP64, true},
    {"__half", NT_FP16, false},
    {"__half2", NT_FP16, false},
    {"_Float16", NT_FP16, false},
    {"c10::Half", NT_FP16, false},
    {"cutlass::half_t", NT_FP16, false},
    {"__nv_bfloat16", NT_BF16, false},
    {"__nv_bfloat162", NT_BF16, false},
    {"c10::BFloat16", NT_BF16, false},
    {"cutlass::bfloat16_t", NT_BF16, false},
    {"__nv_fp8_e4m3", NT_FP8_E4M3, false},
    {"__nv_fp8x2_e4m3", NT_FP8_E4M3, false},
    {"__nv_fp8x4_e4m3", NT_FP8_E4M3, false},
    {"c10::Float8_e4m3fn", NT_FP8_E4M3, false},
    {"cutlass::float_e4m3_t", NT_FP8_E4M3, false},
    {"__nv_fp8_e5m2", NT_FP8_E5M2, false},
    {"__nv_fp8x2_e5m2", NT_FP8_E5M2, false},
    {"__nv_fp8x4_e5m2", NT_FP8_E5M2, false},
    {"c10::Float8_e5m2", NT_FP8_E5M2, false},
    {"cutlass::float_e5m2_t", NT_FP8_E5M2, false},
    {"bool", NT_BOOL, false},
    {"signed char", NT_INT8, false},
    {"short", NT_INT16, false},
    {"int", NT_INT32, false},
    {"unsigned int", NT_INT32, false},
    {"long", NT_INT64, false},
    {"unsigned long", NT_INT64, false},
    {"long long", NT_INT64, false},
    {"unsigned long long", NT_INT64, false},
};

static bool strip_suffix(char *type, const char *suffix)
{
    size_t length = strlen(type);
    size_t suffix_length = strlen(suffix);
    if (length < suffix_length || strcmp(type + length - suffix_length, suffix) != 0)
        return false;
    type[length - suffix_length] = '\0';
    return true;
}

/* Returns whether const was among them. */
static bool strip_qualifiers(char *type)
{
    strip_suffix(type, " restrict");
    strip_suffix(type, " volatile");
    return strip_suffix(type, " const");
}

static nt_parameter_type read_type(char *text)
{
    nt_parameter_type type = {0};
    unsigned stars = 0;
    strip_qualifiers(text);
    for (; strip_suffix(text, "*") || strip_suffix(text, "&"); stars++)
        type.read_only = strip_qualifiers(text);

    for (size_t i = 0; stars < 2 && i < NT_COUNT(element_types); i++) {
        if (strcmp(text, element_types[i].name) == 0) {
            type.format = element_types[i].format;
            type.carrier = element_types[i].carrier;
        }
    }
    if (stars)
        type.kind = stars == 1 ? NT_PARAMETER_POINTER : NT_PARAMETER_TABLE;
    else if (nt_format_is_float(type.format))
        type.kind = NT_PARAMETER_NUMBER;
    else
        type.format = NT_NO_FORMAT;
    return type;
}

/* Reads the list from its end, since that alone is easy to find: the name before it may hold
 * brackets of every kind. False unless there are `count` parameters. */
static bool read_list(char *declaration, nt_parameter_type *types, unsigned count)
{
    if (!strip_suffix(declaration, ")"))
        return false;
    int nesting = 0;
    for (char *at = declaration + strlen(declaration); count && at-- > declaration;) {
        bool first = *at == '(' && nesting == 0;
        if (first || (*at == ',' && nesting == 0)) {
            types[--count] = read_type(at + 1 + (at[1] == ' '));
            *at = '\0';
            if (first)
                return count == 0;
        } else {
            nesting += (strchr(")>]}", *at) != NULL) - (strchr("(<[{", *at) != NULL);
        }
    }
    return false;
}

void nt_signature_read(const char *mangled, nt_parameter_type *types, unsigned count)
{
    char *declaration = nt_demangle(mangled, true);
    if (!declaration || !read_list(declaration, types, count))
        memset(types, 0, count * sizeof *types);
    free(declaration);
}
