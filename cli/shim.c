/* Finds libnantrace.so, and has the programs that we start load it. */
#include "cli/shim.h"

#include "cli/text.h"

#include <errno.h>
#include <libgen.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#define SHIM_NAME "libnantrace.so"

static char *shim_folder(void)
{
    char *executable = realpath("/proc/self/exe", NULL);
    if (!executable)
        executable = realpath((const char *)getauxval(AT_EXECFN), NULL);
    char *folder = formatted("%s/lib", executable ? dirname(dirname(executable)) : "..");
    free(executable);
    return folder;
}

char *shim_path(void)
{
    char *folder = shim_folder();
    char *path = formatted("%s/" SHIM_NAME, folder);
    free(folder);
    return path;
}

/* The loader splits LD_PRELOAD at spaces and colons, expands $LIB and the like, and has no escape.
 */
static bool fits_in_preload(const char *path)
{
    return path[0] == '/' && !strpbrk(path, " :$");
}

/* Code is loaded through this folder, so no one else may be able to write it. */
static bool make_private_folder(const char *path)
{
    struct stat folder;
    mkdir(path, S_IRWXU);
    return lstat(path, &folder) == 0 && S_ISDIR(folder.st_mode) && folder.st_uid == geteuid() &&
           (folder.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/* Atomically, since another run may be using the link. */
static bool replace_link(const char *link, const char *target)
{
    char *draft = formatted("%s.%d", link, getpid());
    bool replaced = symlink(target, draft) == 0 && rename(draft, link) == 0;
    free(draft);
    return replaced;
}

/* Links to `folder` from under `base`. The link is kept, for descendants that outlive us. */
static char *make_alias_under(const char *base, const char *folder)
{
    struct stat identity;
    if (!base || !fits_in_preload(base) || stat(folder, &identity) != 0)
        return NULL;

    char *aliases = formatted("%s/nantrace-%u", base, geteuid());
    char *alias = formatted("%s/lib-%jx-%jx", aliases, (uintmax_t)identity.st_dev,
                            (uintmax_t)identity.st_ino);
    bool made = make_private_folder(aliases) && replace_link(alias, folder);
    free(aliases);
    if (made)
        return alias;
    free(alias);
    return NULL;
}

/* A name for the shim's folder that LD_PRELOAD can hold, or NULL. */
static char *preloadable_folder(void)
{
    char *folder = shim_folder();
    if (fits_in_preload(folder))
        return folder;

    char *alias = make_alias_under(getenv("TMPDIR"), folder);
    if (!alias)
        alias = make_alias_under(P_tmpdir, folder);
    if (!alias)
        say("LD_PRELOAD cannot hold the space, colon or $ in %s, and no link to it can be made. "
            "Set TMPDIR to a folder of your own, or install nantrace elsewhere",
            folder);
    free(folder);
    return alias;
}

static bool is_installed(void)
{
    char *path = shim_path();
    bool readable = access(path, R_OK) == 0;
    if (!readable)
        say("cannot read %s: %s. Run `make`, and keep bin/ and lib/ side by side", path,
            strerror(errno));
    free(path);
    return readable;
}

bool shim_preload(void)
{
    char *folder = is_installed() ? preloadable_folder() : NULL;
    if (!folder)
        return false;

    const char *others = getenv("LD_PRELOAD");
    char *preload = others && *others ? formatted("%s/" SHIM_NAME ":%s", folder, others)
                                      : formatted("%s/" SHIM_NAME, folder);
    setenv("LD_PRELOAD", preload, true);
    free(preload);
    free(folder);
    return true;
}

bool shim_traces_pytorch(void)
{
    const char *setting = getenv("NANTRACE_PYTORCH");
    return !setting || strcmp(setting, "0") != 0;
}
