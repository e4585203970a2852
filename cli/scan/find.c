/* Finds the checkpoints in the files, indexes and folders that the user names. */
#include "cli/scan/checkpoint.h"
#include "cli/scan/layout.h"
#include "cli/text.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const other_weights[] = {"*.pt",     "*.pth",       "*.ckpt",
                                            "*.distcp", "*model*.bin", "optimizer*.bin"};

static struct checkpoint *checkpoint_named(struct survey *survey, const char *name)
{
    uint64_t key = nt_hash_text(0, name);
    struct checkpoint *checkpoint = nt_map_get(&survey->checkpoints_by_name, key);
    if (!checkpoint) {
        checkpoint = XCNEW(struct checkpoint);
        checkpoint->name = xstrdup(name);
        nt_map_put(&survey->checkpoints_by_name, key, checkpoint);
        NT_APPEND(survey->checkpoints, checkpoint);
    }
    return checkpoint;
}

/* A file belongs to the first checkpoint that claims it. `member` is any of that one's files. */
static void add_file(struct survey *survey, const char *path, const char *member)
{
    survey->files_met++;
    uint64_t key = nt_hash_text(0, path);
    if (nt_map_get(&survey->has_files, key))
        return;
    char *name = checkpoint_name_of(member);
    struct checkpoint *checkpoint = checkpoint_named(survey, name);
    NT_APPEND(checkpoint->files, xstrdup(path));
    nt_map_put(&survey->has_files, key, checkpoint);
    free(name);
}

static void add_trouble(struct survey *survey, const char *member, const nt_error *error)
{
    char *name = checkpoint_name_of(member);
    checkpoint_note_trouble(checkpoint_named(survey, name), error);
    free(name);
}

/* All that the name calls for, so that a missing one is noticed. A few sets count from 0. */
static void add_shards(struct survey *survey, const struct shard *shard)
{
    char *zeroth = shard_sibling(shard, 0);
    unsigned first = access(zeroth, F_OK) == 0 ? 0 : 1;
    free(zeroth);
    for (unsigned number = first; number < first + shard->total; number++) {
        char *sibling = shard_sibling(shard, number);
        add_file(survey, sibling, shard->path);
        free(sibling);
    }
}

static cJSON *read_json(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *text = NULL;
    size_t capacity = 0;
    cJSON *json = getdelim(&text, &capacity, '\0', file) > 0 ? cJSON_Parse(text) : NULL;
    free(text);
    fclose(file);
    return json;
}

static void add_index(struct survey *survey, const char *path)
{
    cJSON *index = read_json(path);
    const cJSON *shard, *shards = cJSON_GetObjectItemCaseSensitive(index, "weight_map");
    bool sound = cJSON_GetArraySize(shards) > 0;
    int folder_length = (int)(lbasename(path) - path);
    cJSON_ArrayForEach(shard, shards)
    {
        sound &= cJSON_IsString(shard);
        if (!sound)
            break;
        char *file = formatted("%.*s%s", folder_length, path, shard->valuestring);
        add_file(survey, file, path);
        free(file);
    }
    cJSON_Delete(index);

    nt_error error;
    if (!sound) {
        nt_fail(&error, "%s is not an index of shards, with a weight_map. Copy it again", path);
        add_trouble(survey, path, &error);
    }
}

static bool is_index(const char *path)
{
    return fnmatch(INDEX_GLOB, path, 0) == 0;
}

static void add_folder(struct survey *survey, const char *folder);

/* A link to a folder, such as `latest`, is not followed. One to a file is, as in a model cache. */
static void add_entry(struct survey *survey, const char *path)
{
    struct stat status;
    struct shard shard;
    if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        add_folder(survey, path);
    } else if (is_index(path)) {
        add_index(survey, path);
    } else if (fnmatch("*.safetensors", path, 0) == 0) {
        if (!nt_map_get(&survey->has_files, nt_hash_text(0, path)) && shard_parse(path, &shard))
            add_shards(survey, &shard);
        add_file(survey, path, path);
    } else if (NT_MATCHES(lbasename(path), other_weights)) {
        NT_APPEND(survey->passed_over, xstrdup(path));
    }
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static int indexes_first(const struct dirent **left, const struct dirent **right)
{
    int order = NT_ORDER(is_index((*right)->d_name), is_index((*left)->d_name));
    return order ? order : versionsort(left, right);
}

static void add_folder(struct survey *survey, const char *folder)
{
    const char *slash = folder[strlen(folder) - 1] == '/' ? "" : "/";
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, indexes_first);
    if (count < 0) {
        nt_error error;
        nt_fail(&error, "cannot read the folder %s: %s", folder, strerror(errno));
        add_trouble(survey, folder, &error);
    }
    for (int i = 0; i < count; i++) {
        char *path = formatted("%s%s%s", folder, slash, entries[i]->d_name);
        add_entry(survey, path);
        free(path);
        free(entries[i]);
    }
    free(entries);
}

static void add_named_folder(struct survey *survey, const char *folder)
{
    size_t files_before = survey->files_met, checkpoints_before = survey->checkpoints.count;
    add_folder(survey, folder);
    if (survey->files_met > files_before || survey->checkpoints.count > checkpoints_before)
        return;
    nt_error error;
    nt_fail(&error,
            "%s holds no *.safetensors file. No other format can be scanned: save the tensors with "
            "safetensors.torch.save_file()",
            folder);
    checkpoint_note_trouble(checkpoint_named(survey, folder), &error);
}

void survey_add(struct survey *survey, const char *path)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        add_named_folder(survey, path);
    else if (exists && is_index(path))
        add_index(survey, path);
    else
        add_file(survey, path, path);
}
