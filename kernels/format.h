/* The number formats: one table, from which the kernels, the host scans and the reports all work.
 */
#ifndef NT_FORMAT_H
#define NT_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

/* What a format does with its top exponent, or that it has none. */
typedef enum {
    NT_IEEE,     /* Inf and NaN */
    NT_NAN_ONLY, /* finite values, but for all ones, which is NaN */
    NT_SIGNED,
    NT_UNSIGNED,
} nt_encoding;

/* X(id, name in traces, bytes, exponent bits, mantissa bits, encoding) */
#define NT_FORMATS(X)                                                                              \
    X(NT_FP16, "fp16", 2, 5, 10, NT_IEEE)                                                          \
    X(NT_BF16, "bf16", 2, 8, 7, NT_IEEE)                                                           \
    X(NT_FP32, "fp32", 4, 8, 23, NT_IEEE)                                                          \
    X(NT_FP64, "fp64", 8, 11, 52, NT_IEEE)                                                         \
    X(NT_FP8_E4M3, "fp8e4m3", 1, 4, 3, NT_NAN_ONLY)                                                \
    X(NT_FP8_E5M2, "fp8e5m2", 1, 5, 2, NT_IEEE)                                                    \
    X(NT_INT8, "int8", 1, 0, 0, NT_SIGNED)                                                         \
    X(NT_INT16, "int16", 2, 0, 0, NT_SIGNED)                                                       \
    X(NT_INT32, "int32", 4, 0, 0, NT_SIGNED)                                                       \
    X(NT_INT64, "int64", 8, 0, 0, NT_SIGNED)                                                       \
    X(NT_UINT8, "uint8", 1, 0, 0, NT_UNSIGNED)                                                     \
    X(NT_BOOL, "bool", 1, 0, 0, NT_UNSIGNED)

#define NT_FORMAT_ID(id, ...) id,
typedef enum {
    NT_NO_FORMAT,
    NT_FORMATS(NT_FORMAT_ID) NT_FORMAT_COUNT
} nt_format;

#ifdef __cplusplus
extern "C" {
#endif

const char *nt_format_name(nt_format format); /* NULL for NT_NO_FORMAT */
nt_format nt_format_named(const char *name);  /* NT_NO_FORMAT if there is none */
unsigned nt_format_bytes(nt_format format);   /* 1 for NT_NO_FORMAT */
bool nt_format_is_float(nt_format format);
double nt_format_max(nt_format format); /* the greatest finite value */
double nt_format_min_normal(nt_format format);
double nt_format_min_subnormal(nt_format format);

/* The value of the element at `bytes`, which need not be aligned. */
double nt_format_decode(nt_format format, const void *bytes);

#ifdef __cplusplus
}
#endif
#endif
