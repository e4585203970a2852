/* Recognises launchers by the variables that they set, and by their command lines. */
#include "cli/run/job.h"

#include "cli/text.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* The first whose size is above 1 names the job. */
static const struct {
    const char *launcher, *size, *names[2];
    bool is_unique;
} launchers[] = {
    {"slurm", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, true},
    {"openmpi", "OMPI_COMM_WORLD_SIZE", {"PMIX_NAMESPACE"}, false},
    {"pmi", "PMI_SIZE", {"PMI_KVSNAME"}, false},
    {"torch", "WORLD_SIZE", {"MASTER_ADDR", "MASTER_PORT"}, false},
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

static long number_in(const char *name)
{
    return strtol(variable(name), NULL, 10);
}

/* The value of `--name=VALUE` or `--name VALUE`, or "". `name` is a glob. */
static const char *option_in(char *const *command, const char *name)
{
    for (; *command; command++) {
        char *word = formatted("%.*s", (int)strcspn(*command, "="), *command);
        bool matches = fnmatch(name, word, 0) == 0;
        const char *rest = *command + strlen(word);
        free(word);
        if (matches && (*rest || command[1]))
            return *rest ? rest + 1 : command[1];
    }
    return "";
}

/* One torchrun agent for each node, started by hand. */
static char *name_of_agents(char *const *command)
{
    const char *nodes = option_in(command, "--nnodes");
    if (!nodes[0] || strcmp(nodes, "1") == 0 || strcmp(nodes, "1:1") == 0)
        return NULL;
    return formatted("torchrun-%s-%s", option_in(command, "--rdzv[-_]id"),
                     option_in(command, "--master[-_]port"));
}

struct shared_job job_find(char *const *command)
{
    struct shared_job job = {.attempt = number_in("TORCHELASTIC_RESTART_COUNT") +
                                        number_in("SLURM_RESTART_COUNT")};
    if (variable("NANTRACE_JOB")[0])
        job.name = formatted("%s", variable("NANTRACE_JOB"));
    for (size_t i = 0; !job.name && i < COUNT_OF(launchers); i++) {
        if (number_in(launchers[i].size) <= 1)
            continue;
        job.name = formatted("%s-%s-%s", launchers[i].launcher, variable(launchers[i].names[0]),
                             variable(launchers[i].names[1]));
        job.is_unique = launchers[i].is_unique;
    }
    if (!job.name)
        job.name = name_of_agents(command);

    /* It may become part of a folder's name, and is written as JSON. */
    for (char *letter = job.name; letter && *letter; letter++) {
        if (*letter == '/' || *letter <= ' ' || *letter > '~')
            *letter = '_';
    }
    return job;
}

/* The user's own LD_PRELOAD for the other hosts stays, behind the tracer. */
static void copy_variables(const char *folder, const char *name, int out, char **preload)
{
    char *path = name[0] == '/' ? formatted("%s", name) : formatted("%s/%s", folder, name);
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        line[strcspn(line, "\r\n")] = '\0';
        dprintf(out, "%s\n", line);
        if (fnmatch("LD_PRELOAD=?*", line, 0) == 0) {
            free(*preload);
            *preload = formatted("%s", strchr(line, '=') + 1);
        }
    }
    free(line);
    fclose(file);
}

/* The launcher reads a file of variables. Ours is in memory, for as long as we live. */
void job_reach_other_hosts(char *const *command)
{
    static const char *const deepspeed[] = {"deepspeed", "ds", NULL};
    int out = is_one_of(basename(command[0]), deepspeed) ? memfd_create("env", MFD_CLOEXEC) : -1;
    if (out < 0)
        return;

    const char *name = getenv("DS_ENV_FILE") ? variable("DS_ENV_FILE") : ".deepspeed_env";
    char *theirs = NULL;
    copy_variables(variable("HOME"), name, out, &theirs);
    copy_variables(".", name, out, &theirs);
    const char *ours = variable("LD_PRELOAD");
    dprintf(out, "LD_PRELOAD=%.*s%s%s\n", (int)strcspn(ours, ":"), ours, theirs ? ":" : "",
            theirs ? theirs : "");
    for (char **entry = environ; *entry; entry++) {
        if (fnmatch("NANTRACE_*", *entry, 0) == 0 && !strchr(*entry, '\n'))
            dprintf(out, "%s\n", *entry);
    }

    char *path = formatted("/proc/%d/fd/%d", getpid(), out);
    setenv("DS_ENV_FILE", path, true);
    free(path);
    free(theirs);
}
