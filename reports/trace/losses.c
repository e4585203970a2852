#include "reports/trace/losses.h"

#include <fnmatch.h>

#define ERROR ".error-"
#define OPS   ".ops-"

static nt_lost_file *loss_of(nt_losses *losses, char *file)
{
    for (size_t i = 0; i < losses->count; i++) {
        if (strcmp(losses->items[i].file, file) == 0) {
            free(file);
            return &losses->items[i];
        }
    }
    NT_APPEND(*losses, (nt_lost_file){.file = file});
    return &losses->items[losses->count - 1];
}

/* A mark is renamed as its count grows, so a reader that follows the run meets it many times. */
bool nt_losses_take(nt_losses *losses, const char *path)
{
    if (fnmatch("*" ERROR "[0-9]*" OPS "[0-9]*.jsonl*", lbasename(path), 0) != 0)
        return false;
    const char *error = strstr(lbasename(path), ERROR);
    uint64_t ops = strtoull(strstr(error, OPS) + strlen(OPS), NULL, 10);

    char *stem = xstrndup(path, error - path);
    nt_lost_file *loss = loss_of(losses, concat(stem, ".jsonl", NULL));
    free(stem);
    loss->error = (int)strtol(error + strlen(ERROR), NULL, 10);
    if (ops > loss->ops)
        loss->ops = ops;
    return true;
}

void nt_losses_free(nt_losses *losses)
{
    for (size_t i = 0; i < losses->count; i++)
        free(losses->items[i].file);
    free(losses->items);
}
