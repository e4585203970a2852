/* Finds the descendants of this process. */
#include "cli/run/family.h"

#include "cli/text.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void add(struct processes *list, struct process process)
{
    list->items = allocated(reallocarray(list->items, list->count + 1, sizeof process));
    list->items[list->count++] = process;
}

static bool contains(const struct processes *list, pid_t pid)
{
    for (size_t index = 0; index < list->count; index++) {
        if (list->items[index].pid == pid)
            return true;
    }
    return false;
}

/* 0 if the process is gone. */
static pid_t parent_of(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);

    /* It reads "PID (NAME) STATE PARENT ...", and the name may hold anything. */
    const char *after_name = strrchr(text, ')');
    pid_t parent;
    return after_name && sscanf(after_name, ") %*c %d", &parent) == 1 ? parent : 0;
}

static struct processes list_all(void)
{
    struct processes all = {0};
    DIR *listing = opendir("/proc");
    if (!listing)
        return all;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid > 0)
            add(&all, (struct process){pid, parent_of(pid)});
    }
    closedir(listing);
    return all;
}

static void add_children(struct processes *found, pid_t parent, const struct processes *all,
                         const struct processes *strangers)
{
    for (size_t index = 0; index < all->count; index++) {
        struct process process = all->items[index];
        if (process.parent == parent && !contains(strangers, process.pid))
            add(found, process);
    }
}

struct processes list_descendants(const struct processes *strangers)
{
    struct processes all = list_all();
    struct processes found = {0};
    add_children(&found, getpid(), &all, strangers);
    for (size_t index = 0; index < found.count; index++)
        add_children(&found, found.items[index].pid, &all, strangers);
    free(all.items);
    return found;
}
