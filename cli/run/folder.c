/* Gets a folder ready for a new trace, without harm to anything that is in it.
 *
 * An earlier trace is moved file by file, and the folder stays. So its lock stays, and it may be a
 * link, a mount point or someone's working directory. */
#include "cli/run/folder.h"

#include "cli/text.h"
#include "reports/trace/lines.h"

#include <cjson/cJSON.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOG_NAME "run.jsonl"

static bool opens_as_trace(const char *path)
{
    static const char *const first_types[] = {"run", "process", NULL};

    nt_lines lines;
    nt_error error;
    if (!nt_lines_open(&lines, path, (nt_lines_place){0}, &error))
        return false;
    const cJSON *record = nt_lines_next(&lines) ? nt_lines_parse(&lines) : NULL;
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItem(record, "type"));
    bool is_trace = type && is_one_of(type, first_types) && cJSON_HasObjectItem(record, "nantrace");
    nt_lines_close(&lines, &error);
    return is_trace;
}

/* The user's own metrics.jsonl is not one. */
static bool is_trace_file(const char *folder, const char *name)
{
    char *path = formatted("%s/%s", folder, name);
    struct stat file;
    bool is_trace = fnmatch("*.jsonl?(.gz)", name, FNM_EXTMATCH) == 0 && lstat(path, &file) == 0 &&
                    S_ISREG(file.st_mode);
    if (is_trace && file.st_size == 0) /* as a full disk leaves them */
        is_trace = strcmp(name, LOG_NAME) == 0 || fnmatch("*-[0-9]*[0-9].jsonl", name, 0) == 0;
    else if (is_trace)
        is_trace = opens_as_trace(path);
    free(path);
    return is_trace;
}

struct contents {
    int trace_files;
    int others;
};

static struct contents survey(const char *folder)
{
    static const char *const dots[] = {".", "..", NULL};

    struct contents contents = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return contents;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (is_trace_file(folder, entry->d_name))
            contents.trace_files++;
        else if (!is_one_of(entry->d_name, dots))
            contents.others++;
    }
    closedir(listing);
    return contents;
}

static bool move_trace_files(const char *from, const char *to)
{
    DIR *listing = opendir(from);
    if (!listing)
        return false;

    bool moved = true;
    for (const struct dirent *entry; moved && (entry = readdir(listing));) {
        if (!is_trace_file(from, entry->d_name))
            continue;
        char *destination = formatted("%s/%s", to, entry->d_name);
        moved = renameat(dirfd(listing), entry->d_name, AT_FDCWD, destination) == 0;
        free(destination);
    }
    closedir(listing);
    return moved;
}

/* Makes the first of BASE.1, BASE.2 and so on that is free, and returns its name or NULL. */
static char *make_numbered_folder(const char *base, const char *suffix)
{
    for (int number = 1;; number++) {
        char *name = formatted("%s%s.%d", base, suffix, number);
        if (mkdir(name, S_IRWXU) == 0)
            return name;
        int error = errno;
        free(name);
        errno = error;
        if (error != EEXIST)
            return NULL;
    }
}

/* "." and ".." have no name to number. */
static bool can_have_siblings(const char *name)
{
    static const char *const nameless[] = {"", ".", "..", NULL};
    return !is_one_of(basename(name), nameless);
}

static void restore_earlier_trace(struct trace_folder *folder)
{
    move_trace_files(folder->earlier, folder->name);
    rmdir(folder->earlier);
    free(folder->earlier);
    folder->earlier = NULL;
}

static bool move_earlier_trace(struct trace_folder *folder, const char *suffix)
{
    folder->earlier = make_numbered_folder(folder->name, suffix);
    if (!folder->earlier)
        return false;
    if (move_trace_files(folder->name, folder->earlier))
        return true;

    int error = errno;
    restore_earlier_trace(folder);
    errno = error;
    return false;
}

static bool clear_of_traces(struct trace_folder *folder)
{
    struct contents contents = survey(folder->name);
    if (contents.trace_files == 0)
        return true;

    bool beside = contents.others == 0 && can_have_siblings(folder->name);
    if (!(beside && move_earlier_trace(folder, "")) && !move_earlier_trace(folder, "/earlier"))
        return false;
    say("moved the earlier trace to %s", folder->earlier);
    return true;
}

/* Where the file system has no locks, nothing counts as locked. */
static bool try_lock(int descriptor)
{
    return flock(descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* On a network file system, a run on another host is seen by its log's lock alone. */
static bool log_is_locked(const struct trace_folder *folder)
{
    int log = openat(folder->lock, LOG_NAME, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (log < 0)
        return false;
    bool locked = !try_lock(log);
    close(log);
    return locked;
}

static enum claim claim_existing(struct trace_folder *folder, bool continues)
{
    folder->lock = open(folder->name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0)
        return CLAIM_FAILED;
    if (!try_lock(folder->lock) || log_is_locked(folder))
        return CLAIM_IN_USE;
    if (faccessat(folder->lock, LOG_NAME, F_OK, 0) == 0 && !is_trace_file(folder->name, LOG_NAME))
        return CLAIM_LOG_NAME_TAKEN;
    if (!continues && !clear_of_traces(folder))
        return CLAIM_FAILED;

    int creation = continues ? O_NOFOLLOW : O_CREAT | O_EXCL;
    folder->log = openat(folder->lock, LOG_NAME, O_WRONLY | O_APPEND | O_CLOEXEC | creation,
                         S_IRUSR | S_IWUSR);
    if (folder->log < 0)
        return errno == EEXIST ? CLAIM_IN_USE : CLAIM_FAILED;
    try_lock(folder->log);
    folder->absolute_path = realpath(folder->name, NULL);
    return folder->absolute_path ? CLAIM_MADE : CLAIM_FAILED;
}

static enum claim claim_another(struct trace_folder *folder, const char *reason)
{
    char *other = can_have_siblings(folder->name) ? make_numbered_folder(folder->name, "") : NULL;
    if (!other)
        other = make_numbered_folder(folder->name, "/nantrace.out");
    if (!other)
        return CLAIM_FAILED;

    say("%s %s, so this trace goes to %s", folder->name, reason, other);
    free(folder->name);
    folder->name = other;
    folder->created = true;
    return claim_existing(folder, false);
}

static void make_parents(char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, ACCESSPERMS);
        *slash = '/';
    }
}

static char *without_final_slashes(const char *name)
{
    int length = (int)strlen(name);
    while (length > 1 && name[length - 1] == '/')
        length--;
    return formatted("%.*s", length, name);
}

enum claim trace_folder_try(struct trace_folder *folder, const char *name, bool continues)
{
    *folder = (struct trace_folder){.name = without_final_slashes(name)};
    make_parents(folder->name);
    folder->created = mkdir(folder->name, S_IRWXU) == 0;

    enum claim claim =
        folder->created || errno == EEXIST ? claim_existing(folder, continues) : CLAIM_FAILED;
    if (claim == CLAIM_IN_USE || claim == CLAIM_LOG_NAME_TAKEN)
        close(folder->lock);
    return claim;
}

bool trace_folder_claim(struct trace_folder *folder, const char *name)
{
    enum claim claim = trace_folder_try(folder, name, false);
    if (claim == CLAIM_IN_USE)
        claim = claim_another(folder, "is in use by another run");
    else if (claim == CLAIM_LOG_NAME_TAKEN)
        claim = claim_another(folder, "holds a " LOG_NAME " that is not a trace's");

    if (claim != CLAIM_MADE)
        say("cannot write a trace in %s: %s. Give -o another folder", folder->name,
            strerror(errno));
    return claim == CLAIM_MADE;
}

void trace_folder_abandon(struct trace_folder *folder)
{
    unlinkat(folder->lock, LOG_NAME, 0);
    if (folder->earlier) {
        restore_earlier_trace(folder);
        say("moved the earlier trace back to %s", folder->name);
    }
    if (folder->created)
        rmdir(folder->name);
}

bool trace_folder_adopt(const struct trace_folder *folder, const char *other)
{
    if (!move_trace_files(other, folder->name))
        return false;
    rmdir(other);
    return true;
}
