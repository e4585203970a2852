/* Finds a trace's files. */
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "reports/trace/trace.h"

static bool is_of_type(const char *path, mode_t type)
{
    struct stat status;
    return stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

/* `gzip --keep` leaves both forms. They have one key, and the plain one is listed first. */
static uint64_t key_of(const char *path)
{
    size_t suffix = fnmatch("*.gz", path, 0) == 0 ? strlen(".gz") : 0;
    return nt_hash(0, path, strlen(path) - suffix);
}

const nt_trace_file *nt_trace_file_at(const nt_trace *trace, const char *path)
{
    return nt_map_get(&trace->files_by_name, key_of(path));
}

void nt_trace_add_file(nt_trace *trace, const char *path)
{
    if (nt_trace_file_at(trace, path) || nt_losses_take(&trace->losses, path) ||
        !is_of_type(path, S_IFREG))
        return;
    nt_trace_file *file = XCNEW(nt_trace_file);
    file->path = xstrdup(path);
    NT_APPEND(trace->files, file);
    nt_map_put(&trace->files_by_name, key_of(path), file);
}

static int is_json_lines(const struct dirent *entry)
{
    return fnmatch("*.jsonl?(.gz)", entry->d_name, FNM_PERIOD | FNM_EXTMATCH) == 0;
}

static bool explain_folder(const char *folder, int cause, nt_error *error)
{
    if (cause == ENOENT)
        return nt_fail(error,
                       "there is no trace at %s; name a trace's folder, or make one with "
                       "`nantrace run -- COMMAND`",
                       folder);
    if (cause == ENOTDIR)
        return nt_fail(error, "%s is not a folder; name the folder that holds the .jsonl files",
                       folder);
    return nt_fail(error, "cannot read %s: %s; check its permissions", folder, strerror(cause));
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* Visits the path of each entry that passes. Returns how many did, or -1. */
static int each_entry(nt_trace *trace, const char *folder, int (*passes)(const struct dirent *),
                      void (*visit)(nt_trace *trace, const char *path))
{
    struct dirent **entries;
    int count = scandir(folder, &entries, passes, versionsort);
    for (int i = 0; i < count; i++) {
        char *path = concat(folder, "/", entries[i]->d_name, NULL);
        visit(trace, path);
        free(path);
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
    return count;
}

/* `nantrace run` moves an earlier trace from DIR to DIR.1. */
static bool is_earlier_trace(const char *path)
{
    const char *dot = strrchr(lbasename(path), '.');
    if (!dot || !dot[1] || dot[1 + strspn(dot + 1, "0123456789")])
        return false;
    char *current = xstrndup(path, dot - path);
    bool is_earlier = is_of_type(current, S_IFDIR);
    free(current);
    return is_earlier;
}

static void add_host_folder(nt_trace *trace, const char *path)
{
    if (!is_earlier_trace(path))
        each_entry(trace, path, is_json_lines, nt_trace_add_file);
}

bool nt_trace_find_files(nt_trace *trace, nt_error *error)
{
    int count = each_entry(trace, trace->folder, is_json_lines, nt_trace_add_file);
    if (count < 0 && errno == ENOENT && trace->files.count)
        return true; /* what was read before it vanished still stands */
    if (count == 0)
        count = each_entry(trace, trace->folder, is_visible, add_host_folder);
    return count >= 0 || explain_folder(trace->folder, errno, error);
}
