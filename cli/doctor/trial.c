/* Runs a probe under the tracer, and judges its report. */
#include "cli/doctor/trial.h"

#include "cli/command.h"
#include "cli/text.h"
#include "cli/trace.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Starts the probe with its stdout on `output`. What the tracer says on stderr reaches the user. */
static int spawn(const struct probe *probe, const char *python, int output, pid_t *pid)
{
    char *arguments[] = {"nantrace", (char *)probe_command.name, (char *)probe->name,
                         (char *)python, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    int error = posix_spawn(pid, "/proc/self/exe", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Closes the descriptor. */
static char *read_last_line(int descriptor)
{
    FILE *stream = allocated(fdopen(descriptor, "r"));
    char line[1024] = "the probe said nothing";
    while (fgets(line, sizeof line, stream))
        line[strcspn(line, "\n")] = '\0';
    fclose(stream);
    return formatted("%s", line);
}

static enum outcome run_probe(const struct probe *probe, const char *python, char **last_line)
{
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0) {
        *last_line = formatted("cannot start the probe: %s", strerror(errno));
        return FAILED;
    }
    signal(SIGCHLD, SIG_DFL); /* while it is ignored, a child's status is thrown away */
    pid_t pid;
    int error = spawn(probe, python, output[1], &pid);
    close(output[1]);
    *last_line = read_last_line(output[0]);

    int status = 0;
    if (error == 0 && waitpid(pid, &status, 0) == pid && WIFEXITED(status))
        return status == 0 ? PASSED : WEXITSTATUS(status) == ABSENT ? ABSENT : FAILED;
    free(*last_line);
    *last_line = error ? formatted("cannot start the probe: %s", strerror(error))
                       : formatted("the probe died (%s). See if `nantrace probe %s` runs untraced",
                                   strsignal(WTERMSIG(status)), probe->name);
    return FAILED;
}

/* The op that the report names, read as a user's script would read it; "" if there is none. */
static char *blamed_op(nt_report *report)
{
    char *text = NULL;
    size_t size = 0;
    FILE *stream = allocated(open_memstream(&text, &size));
    nt_renderer_named("json")->render(report, stream);
    fclose(stream);

    cJSON *json = cJSON_Parse(text);
    const cJSON *first = cJSON_GetObjectItem(json, "first");
    const char *op = cJSON_GetStringValue(cJSON_GetObjectItem(first, "op"));
    char *copy = formatted("%s", op ? op : "");
    cJSON_Delete(json);
    free(text);
    return copy;
}

/* What is wrong with the probe's report, or NULL. */
static char *complaint_about(const struct probe *probe, const char *folder)
{
    nt_error error;
    nt_report *report = read_trace(folder, &error);
    if (!report)
        return formatted("the tracer left no trace that can be read");

    nt_verdict verdict = nt_report_verdict(report);
    nt_verdict expected = probe->culprit ? NT_FAULT : NT_CLEAN;
    char *op = blamed_op(report);
    char *complaint = NULL;
    if (verdict != expected)
        complaint = formatted("the verdict was %s, not %s", nt_verdict_name(verdict),
                              nt_verdict_name(expected));
    else if (probe->culprit && !strstr(op, probe->culprit))
        complaint = formatted("the report blamed '%s', not %s", op, probe->culprit);
    free(op);
    nt_report_close(report);
    return complaint;
}

static enum outcome try_probe_in(const char *folder, const struct probe *probe, const char *python,
                                 char **detail)
{
    setenv("NANTRACE_DIR", folder, true);
    enum outcome outcome = run_probe(probe, python, detail);
    if (outcome != PASSED)
        return outcome;

    char *setting = *detail;
    char *complaint = complaint_about(probe, folder);
    if (complaint) {
        *detail = formatted("%s. For the whole report: nantrace run -- nantrace probe %s %s",
                            complaint, probe->name, python ? python : "");
        outcome = FAILED;
    } else {
        *detail = formatted("%s (%s)", probe->proof, setting);
    }
    free(complaint);
    free(setting);
    return outcome;
}

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *place)
{
    (void)file;
    (void)type;
    (void)place;
    return remove(path);
}

enum outcome try_probe(const struct probe *probe, const char *python, char **detail)
{
    const char *base = getenv("TMPDIR");
    if (!base || !*base)
        base = P_tmpdir;

    enum outcome outcome = FAILED;
    char *folder = formatted("%s/nantrace-doctor-XXXXXX", base);
    if (mkdtemp(folder)) {
        outcome = try_probe_in(folder, probe, python, detail);
        nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    } else {
        *detail = formatted("cannot make a folder in %s: %s. Set TMPDIR to one that can be written",
                            base, strerror(errno));
    }
    free(folder);
    return outcome;
}
