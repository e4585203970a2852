/* What `scan` found, as text: the answer, then each checkpoint and the tensors that matter. */
#include "cli/scan/checkpoint.h"
#include "reports/render/page.h"
#include "reports/render/phrases.h"

#include <inttypes.h>
#include <sys/param.h>

#define MOST_TENSORS 8 /* of each sort, in a checkpoint */
#define WIDEST_NAME  60

typedef bool tensor_test(const struct tensor *tensor);

static const struct {
    const char *word;
    nt_style style;
} healths[] = {
    [FINITE] = {"finite", NT_GREEN},
    [NOT_FINITE] = {"NOT FINITE", NT_RED},
    [UNREADABLE] = {"UNREADABLE", NT_YELLOW},
};

static bool is_any(const struct tensor *tensor)
{
    return tensor != NULL;
}

static bool only_does_not_fit(const struct tensor *tensor)
{
    return tensor_does_not_fit(tensor) && !tensor_is_not_finite(tensor);
}

static nt_phrase say_type(const struct tensor *tensor)
{
    nt_phrase sizes = {""};
    for (size_t i = 0; i < tensor->shape.count; i++)
        nt_add(&sizes, ",", "%" PRIu64, tensor->shape.items[i]);
    return nt_say("%s [%s]", tensor_format_name(tensor), sizes.text);
}

static nt_phrase say_values(const struct tensor *tensor, nt_format target)
{
    nt_phrase phrase = nt_say_non_finite(&tensor->scan, NT_KIND(NT_NAN) | NT_INFS);
    if (tensor_has_range(tensor))
        nt_add(&phrase, "; the rest ", "%s", nt_say_range(&tensor->scan).text);
    if (tensor->beyond)
        nt_add(&phrase, "; ", "%s would overflow %s", nt_say_count(tensor->beyond).text,
               nt_format_name(target));
    if (tensor->vanishes)
        nt_add(&phrase, "; ", "all would be 0 in %s", nt_format_name(target));
    return phrase;
}

static void print_tensors(const nt_page *page, const struct checkpoint *checkpoint,
                          nt_format target, tensor_test *test, size_t most)
{
    NT_LIST(const struct tensor *) shown = {0};
    int name_width = 0, type_width = 0;
    for (size_t i = 0; i < checkpoint->tensors.count && shown.count < most; i++) {
        const struct tensor *tensor = &checkpoint->tensors.items[i];
        if (!test(tensor))
            continue;
        NT_APPEND(shown, tensor);
        name_width = MAX(name_width, (int)strnlen(tensor->name, WIDEST_NAME));
        type_width = MAX(type_width, (int)strnlen(say_type(tensor).text, WIDEST_NAME));
    }
    for (size_t i = 0; i < shown.count; i++) {
        const struct tensor *tensor = shown.items[i];
        nt_print(page, NT_PLAIN, "      %-*s  ", name_width, tensor->name);
        nt_print(page, NT_DIM, "%-*s  ", type_width, say_type(tensor).text);
        nt_print(page, NT_PLAIN, "%s", say_values(tensor, target).text);
        nt_end_line(page);
    }
    size_t left_out = checkpoint_count(checkpoint, test) - shown.count;
    if (left_out) {
        nt_print(page, NT_DIM, "      and %s more, which --all lists", nt_say_count(left_out).text);
        nt_end_line(page);
    }
    free(shown.items);
}

static const struct tensor *largest_tensor(const struct checkpoint *checkpoint)
{
    const struct tensor *largest = NULL;
    for (size_t i = 0; i < checkpoint->tensors.count; i++) {
        const struct tensor *tensor = &checkpoint->tensors.items[i];
        if (tensor_has_range(tensor) &&
            (!largest || nt_scan_magnitude(&tensor->scan) > nt_scan_magnitude(&largest->scan)))
            largest = tensor;
    }
    return largest;
}

static nt_phrase say_contents(const struct checkpoint *checkpoint, nt_format target)
{
    size_t bad = checkpoint_count(checkpoint, tensor_is_not_finite);
    size_t unfit = checkpoint_count(checkpoint, tensor_does_not_fit);
    const struct tensor *largest = largest_tensor(checkpoint);
    nt_phrase phrase = nt_say_counted(checkpoint->tensors.count, "tensor");
    if (checkpoint->trouble)
        nt_add(&phrase, " ", "could be read");
    else if (checkpoint->files.count > 1)
        nt_add(&phrase, " in ", "%s", nt_say_counted(checkpoint->files.count, "file").text);
    if (bad)
        nt_add(&phrase, "; ", "NaN or Inf in %s", nt_say_count(bad).text);
    if (unfit)
        nt_add(&phrase, "; ", "%s would not fit %s", nt_say_count(unfit).text,
               nt_format_name(target));
    if (largest && !bad && !unfit)
        nt_add(&phrase, "; ", "max |x| %s in %s",
               nt_say_number(nt_scan_magnitude(&largest->scan)).text, largest->name);
    return phrase;
}

static void print_checkpoint(const nt_page *page, const struct survey *survey,
                             const struct checkpoint *checkpoint, int width)
{
    enum health health = checkpoint_health(checkpoint);
    nt_print(page, healths[health].style, "  %-10s", healths[health].word);
    nt_print(page, NT_BOLD, "  %-*s", width, checkpoint->name);
    nt_print(page, NT_PLAIN, "  %s", say_contents(checkpoint, survey->target).text);
    nt_end_line(page);
}

static void print_series(const nt_page *page, const struct series *series)
{
    if (series->last_good) {
        nt_print(page, NT_PLAIN, "nantrace: the last good checkpoint is ");
        nt_print(page, NT_BOLD, "%s", series->last_good->name);
    } else {
        nt_print(page, NT_PLAIN, "nantrace: there is no good checkpoint to go back to");
    }
    if (series->first_bad)
        nt_print(page, NT_PLAIN, "; NaN or Inf first shows in %s", series->first_bad->name);
    nt_end_line(page);
}

static void print_answer(const nt_page *page, const struct survey *survey)
{
    static const char *const sentences[] = {
        [FINITE] = "no tensor holds NaN or Inf",
        [NOT_FINITE] = "some tensors hold NaN or Inf",
        [UNREADABLE] = "not everything could be scanned",
    };
    for (size_t i = 0; i < survey->series.count; i++)
        print_series(page, &survey->series.items[i]);
    if (!survey->series.count) {
        nt_print(page, NT_PLAIN, "nantrace: %s", sentences[survey_health(survey)]);
        nt_end_line(page);
    }
}

/* In a run, the checkpoints after the first bad one would only repeat it. */
static bool deserves_detail(const struct survey *survey, const struct checkpoint *checkpoint)
{
    const struct series *series = survey_series_of(survey, checkpoint);
    return !series || checkpoint == series->last_good || checkpoint == series->first_bad;
}

void survey_print(const struct survey *survey, bool every_tensor, FILE *out)
{
    nt_page page = nt_page_on(out);
    int width = 0;
    for (size_t i = 0; i < survey->checkpoints.count; i++)
        width = MAX(width, (int)strnlen(survey->checkpoints.items[i]->name, WIDEST_NAME));

    print_answer(&page, survey);
    for (size_t i = 0; i < survey->checkpoints.count; i++) {
        const struct checkpoint *checkpoint = survey->checkpoints.items[i];
        print_checkpoint(&page, survey, checkpoint, width);
        if (every_tensor) {
            print_tensors(&page, checkpoint, survey->target, is_any, SIZE_MAX);
        } else if (deserves_detail(survey, checkpoint)) {
            print_tensors(&page, checkpoint, survey->target, tensor_is_not_finite, MOST_TENSORS);
            print_tensors(&page, checkpoint, survey->target, only_does_not_fit, MOST_TENSORS);
        }
    }
    if (survey->passed_over.count) {
        nt_print(&page, NT_PLAIN, "not scanned: %s in other formats, such as %s",
                 nt_say_counted(survey->passed_over.count, "file").text,
                 survey->passed_over.items[0]);
        nt_end_line(&page);
    }
}
