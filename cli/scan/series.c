/* Orders checkpoints by the numbers in their names, and finds the last good one of each run. */
#include "cli/scan/checkpoint.h"

#include <ctype.h>

#define DIGITS "0123456789"

/* Numbers in the folders above must be equal: run-1 and run-2 are two runs. */
static bool same_but_for_numbers(const char *left, const char *right)
{
    const char *left_base = lbasename(left), *right_base = lbasename(right);
    while (*left && *right) {
        if (left >= left_base && right >= right_base && isdigit((unsigned char)*left) &&
            isdigit((unsigned char)*right)) {
            left += strspn(left, DIGITS);
            right += strspn(right, DIGITS);
        } else if (*left == *right) {
            left++;
            right++;
        } else {
            break;
        }
    }
    return *left == *right;
}

static int compare_checkpoints(const void *left, const void *right)
{
    return strverscmp((*(struct checkpoint *const *)left)->name,
                      (*(struct checkpoint *const *)right)->name);
}

void survey_sort(struct survey *survey)
{
    NT_SORT(survey->checkpoints, compare_checkpoints);
}

/* A finite checkpoint after a bad one is not trusted: what spoilt that one may still be at work. */
static void extend(struct series *series, const struct checkpoint *checkpoint)
{
    series->count++;
    if (series->first_bad)
        return;
    if (checkpoint_count(checkpoint, tensor_is_not_finite))
        series->first_bad = checkpoint;
    else if (!checkpoint->trouble)
        series->last_good = checkpoint;
}

struct series *survey_series_of(const struct survey *survey, const struct checkpoint *checkpoint)
{
    for (size_t i = 0; i < survey->series.count; i++) {
        if (same_but_for_numbers(survey->series.items[i].first->name, checkpoint->name))
            return &survey->series.items[i];
    }
    return NULL;
}

void survey_find_series(struct survey *survey)
{
    for (size_t i = 0; i < survey->checkpoints.count; i++) {
        const struct checkpoint *checkpoint = survey->checkpoints.items[i];
        if (!survey_series_of(survey, checkpoint))
            NT_APPEND(survey->series, (struct series){.first = checkpoint});
        extend(survey_series_of(survey, checkpoint), checkpoint);
    }

    size_t kept = 0;
    for (size_t i = 0; i < survey->series.count; i++) {
        if (survey->series.items[i].count > 1)
            survey->series.items[kept++] = survey->series.items[i];
    }
    survey->series.count = kept;
}
