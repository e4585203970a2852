/* Scans the files of a checkpoint. */
#include "cli/scan/checkpoint.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

void checkpoint_note_trouble(struct checkpoint *checkpoint, const nt_error *error)
{
    if (!checkpoint->trouble)
        checkpoint->trouble = xstrdup(error->message);
}

static bool scan_open_file(int descriptor, const char *path, tensor_list *tensors, nt_format target,
                           nt_error *error)
{
    if (!safetensors_read_header(descriptor, path, tensors, error))
        return false;
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    for (size_t i = 0; i < tensors->count; i++) {
        if (!tensor_scan(descriptor, &tensors->items[i], target, error))
            return false;
    }
    return true;
}

static bool scan_file(struct checkpoint *checkpoint, const char *path, nt_format target,
                      nt_error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO would block */
    if (descriptor < 0 && errno == ENOENT && checkpoint->files.count > 1)
        return nt_fail(error, "the shard %s is missing. Copy it, or use an earlier checkpoint",
                       path);
    if (descriptor < 0)
        return nt_fail(error, "cannot read %s: %s", path, strerror(errno));

    tensor_list tensors = {0};
    bool scanned = scan_open_file(descriptor, path, &tensors, target, error);
    close(descriptor);
    if (!scanned) {
        tensors_free(&tensors);
        return false;
    }
    for (size_t i = 0; i < tensors.count; i++)
        NT_APPEND(checkpoint->tensors, tensors.items[i]);
    free(tensors.items);
    return true;
}

void checkpoint_scan(struct checkpoint *checkpoint, nt_format target)
{
    for (size_t i = 0; i < checkpoint->files.count; i++) {
        nt_error error;
        if (!scan_file(checkpoint, checkpoint->files.items[i], target, &error))
            checkpoint_note_trouble(checkpoint, &error);
    }
}

size_t checkpoint_count(const struct checkpoint *checkpoint, bool (*test)(const struct tensor *))
{
    size_t count = 0;
    for (size_t i = 0; i < checkpoint->tensors.count; i++)
        count += test(&checkpoint->tensors.items[i]);
    return count;
}

enum health checkpoint_health(const struct checkpoint *checkpoint)
{
    if (checkpoint->trouble)
        return UNREADABLE;
    return checkpoint_count(checkpoint, tensor_is_not_finite) ? NOT_FINITE : FINITE;
}

enum health survey_health(const struct survey *survey)
{
    enum health worst = FINITE;
    for (size_t i = 0; i < survey->checkpoints.count; i++) {
        enum health health = checkpoint_health(survey->checkpoints.items[i]);
        worst = health > worst ? health : worst;
    }
    return worst;
}

static void checkpoint_free(void *memory)
{
    struct checkpoint *checkpoint = memory;
    for (size_t i = 0; i < checkpoint->files.count; i++)
        free(checkpoint->files.items[i]);
    free(checkpoint->files.items);
    tensors_free(&checkpoint->tensors);
    free(checkpoint->trouble);
    free(checkpoint->name);
    free(checkpoint);
}

void survey_free(struct survey *survey)
{
    for (size_t i = 0; i < survey->passed_over.count; i++)
        free(survey->passed_over.items[i]);
    free(survey->passed_over.items);
    free(survey->series.items);
    free(survey->checkpoints.items);
    nt_map_clear(&survey->checkpoints_by_name, checkpoint_free);
    nt_map_clear(&survey->has_files, NULL);
}
