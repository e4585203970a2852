/* Reads the values of the options that set a report's criteria. */
#include <strings.h>

#include "reports/review.h"

nt_criteria *nt_criteria_new(void)
{
    return XCNEW(nt_criteria);
}

void nt_criteria_free(nt_criteria *criteria)
{
    if (!criteria)
        return;
    nt_suppressions_free(&criteria->suppressions);
    for (size_t i = 0; i < criteria->limits.count; i++)
        free(criteria->limits.items[i].modules);
    free(criteria->limits.items);
    free(criteria);
}

bool nt_criteria_suppress(nt_criteria *criteria, const char *path, nt_error *error)
{
    return nt_suppressions_read(&criteria->suppressions, path, error);
}

/* [GLOB=]NUMBER */
static bool add_limit(nt_criteria *criteria, nt_limit_kind kind, const char *text)
{
    const char *equals = strrchr(text, '=');
    const char *number = equals ? equals + 1 : text;
    char *end;
    nt_limit limit = {.kind = kind, .text = text, .value = strtod(number, &end)};
    if (end == number || *end || !isfinite(limit.value) || limit.value < 0 || equals == text)
        return false;
    limit.modules = equals ? nt_glob_of(text, equals - text) : NULL;
    NT_APPEND(criteria->limits, limit);
    return true;
}

bool nt_criteria_min_headroom(nt_criteria *criteria, const char *text, nt_error *error)
{
    return add_limit(criteria, NT_MIN_HEADROOM, text) ||
           nt_fail(error,
                   "--min-headroom takes bits such as 2 or 1.5, or '*.attn=2' for some "
                   "modules, not '%s'",
                   text);
}

bool nt_criteria_max_abs(nt_criteria *criteria, const char *text, nt_error *error)
{
    return add_limit(criteria, NT_MAX_ABS, text) ||
           nt_fail(error,
                   "--max-abs takes a magnitude such as 1000 or 1e4, or '*.attn=1000' for "
                   "some modules, not '%s'",
                   text);
}

bool nt_criteria_as_format(nt_criteria *criteria, const char *name, nt_error *error)
{
    static const struct {
        nt_format format;
        const char *names[3];
    } targets[] = {
        {NT_FP16, {"fp16", "float16", "half"}},
        {NT_FP8_E4M3, {"fp8e4m3", "float8_e4m3fn", "e4m3"}},
        {NT_FP8_E5M2, {"fp8e5m2", "float8_e5m2", "e5m2"}},
        {NT_BF16, {"bf16", "bfloat16"}},
        {NT_FP32, {"fp32", "float32"}},
    };
    for (size_t i = 0; i < NT_COUNT(targets); i++) {
        for (size_t j = 0; j < NT_COUNT(targets[i].names) && targets[i].names[j]; j++) {
            if (strcasecmp(name, targets[i].names[j]) == 0) {
                criteria->as_format = targets[i].format;
                return true;
            }
        }
    }
    return nt_fail(error, "--as takes fp16, fp8e4m3, fp8e5m2, bf16 or fp32, not '%s'", name);
}
