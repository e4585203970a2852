/* Finds the file that a command names, as a shell would. */
#include "cli/run/program.h"

#include "cli/text.h"

#include <errno.h>
#include <paths.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
};

/* 0 if `path` can be run, else the reason as an errno value. */
static int obstacle_to_running(const char *path)
{
    struct stat file;
    if (stat(path, &file) != 0)
        return errno == ENOTDIR ? ENOENT : errno;
    if (S_ISDIR(file.st_mode))
        return EISDIR;
    return access(path, X_OK) == 0 ? 0 : errno;
}

static char *search_path(const char *name)
{
    const char *variable = getenv("PATH");
    char *folders = formatted("%s", variable ? variable : _PATH_DEFPATH);
    char *found = NULL;
    int error = ENOENT;
    for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = formatted("%s/%s", *folder ? folder : ".", name);
        int obstacle = obstacle_to_running(path);
        if (obstacle == EACCES && access(path, F_OK) == 0)
            error = EACCES;
        if (obstacle == 0)
            found = path;
        else
            free(path);
    }
    free(folders);
    errno = error;
    return found;
}

char *program_find(const char *name)
{
    if (!strchr(name, '/'))
        return search_path(name);
    errno = obstacle_to_running(name);
    return errno == 0 ? formatted("%s", name) : NULL;
}

static void explain_absence(const char *name)
{
    if (strchr(name, '/'))
        say("cannot run %s: there is no such file", name);
    else if (access(name, F_OK) == 0)
        say("cannot run %s: command not found. For the file in this folder, write ./%s", name,
            name);
    else
        say("cannot run %s: command not found. Check its spelling, and PATH", name);
}

int program_refuse(const char *name, const char *path, int error)
{
    if (error == ENOENT && !path) {
        explain_absence(name);
        return EXIT_NOT_FOUND;
    }
    if (error == ENOENT)
        say("cannot run %s: its interpreter is missing. Check its #! line", name);
    else if (error == EACCES)
        say("cannot run %s: %s. Make it executable, or put its interpreter before it", name,
            strerror(error));
    else
        say("cannot run %s: %s", name, strerror(error));
    return EXIT_CANNOT_RUN;
}
