/* What the paths that trainers choose say about which files were saved together. */
#include "cli/scan/layout.h"

#include "cli/text.h"

#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define SHARD_PATTERN "[-_]([0-9]+)-of-([0-9]{1,4}|0+[0-9]{4})\\.safetensors$"
#define STEP_WORD     "(checkpoint|ckpt|steps?|epoch|iter|iteration)[-_=]?[0-9]+[^/]*"

/* A file in checkpoint-500 or global_step500, or in a folder just below. A bare number counts only
 * for the file's own folder, since one higher up is more often a job's. */
#define STEP_FOLDER_PATTERN   "^(.*" STEP_WORD ")/([^/]+/)?[^/]+$"
#define NUMBER_FOLDER_PATTERN "^((.*/)?[0-9]+)/[^/]+$"

/* A file that has its own step. Accelerate's model_1.safetensors is only a second model. */
#define STEP_FILE_PATTERN "(" STEP_WORD "|[-_./][0-9]{2,}\\.safetensors)$"

static bool matches(const char *pattern, const char *text, size_t count, regmatch_t *groups)
{
    regex_t expression;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_ICASE) != 0)
        allocated(NULL);
    bool matched = regexec(&expression, text, count, groups, 0) == 0;
    regfree(&expression);
    return matched;
}

bool shard_parse(const char *path, struct shard *shard)
{
    regmatch_t groups[3];
    if (!matches(SHARD_PATTERN, path, COUNT_OF(groups), groups))
        return false;
    *shard = (struct shard){.path = path,
                            .start = groups[1].rm_so,
                            .end = groups[1].rm_eo,
                            .total = strtoul(path + groups[2].rm_so, NULL, 10)};
    return true;
}

char *shard_sibling(const struct shard *shard, unsigned number)
{
    int width = shard->path[shard->start] == '0' ? shard->end - shard->start : 0;
    return formatted("%.*s%0*u%s", shard->start, shard->path, width, number,
                     shard->path + shard->end);
}

static char *step_folder_of(const char *path)
{
    regmatch_t groups[2];
    if (!matches(STEP_FOLDER_PATTERN, path, COUNT_OF(groups), groups) &&
        !matches(NUMBER_FOLDER_PATTERN, path, COUNT_OF(groups), groups))
        return NULL;
    return formatted("%.*s", groups[1].rm_eo, path);
}

char *checkpoint_name_of(const char *path)
{
    struct shard shard;
    bool is_shard = shard_parse(path, &shard);
    bool has_own_step = !is_shard && matches(STEP_FILE_PATTERN, path, 0, NULL);
    char *folder = has_own_step ? NULL : step_folder_of(path);
    if (folder)
        return folder;
    if (is_shard)
        return formatted("%.*s*%s", shard.start, path, path + shard.end);
    return formatted("%s", path);
}
