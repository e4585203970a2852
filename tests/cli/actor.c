/* Does what its arguments say, in order. It checks host memory, so it makes traces with no GPU. */
#include "tracer/include/nantrace.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static char **script; /* the words that are still to come */

static void healthy(void)
{
    static const float values[] = {1, 2, 3};
    nantrace_check("sound", values, NANTRACE_FP32, 3, NANTRACE_HOST);
}

static void fault(void)
{
    static const float values[] = {1, INFINITY, 3};
    nantrace_check("spoiled", values, NANTRACE_FP32, 3, NANTRACE_HOST);
}

static void other_fault(void)
{
    static const float values[] = {NAN, 2};
    nantrace_check("rotten", values, NANTRACE_FP32, 2, NANTRACE_HOST);
}

static void step(void)
{
    static int64_t number;
    nantrace_step(number++);
}

static void say(void)
{
    puts(*script++);
}

static void wait_for_line(void)
{
    int character;
    do
        character = getchar();
    while (character != '\n' && character != EOF);
}

static void count_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *entry; (entry = readdir(tasks));)
        count += entry->d_name[0] != '.';
    closedir(tasks);
    printf("threads %d\n", count);
}

/* The first check starts the tracer, with all the calls that may fail on the way. */
static void fault_showing_errors(void)
{
    errno = EDOM;
    fault();
    int error = errno;
    const char *pending = dlerror();
    printf("errno %d, dlerror %s\n", error, pending ? pending : "none");
}

static void run_plugin(void)
{
    void *plugin = dlopen(*script++, RTLD_NOW | RTLD_LOCAL);
    void (*plugin_main)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_main") : NULL;
    if (!plugin_main) {
        fprintf(stderr, "actor: %s\n", dlerror());
        exit(2);
    }
    plugin_main();
}

static void print_end_of(pid_t child)
{
    int status = -1;
    waitpid(child, &status, 0);
    printf("child %d\n", status);
}

/* The child does the words up to "join", and the parent those after it. */
static void fork_until_join(void)
{
    pid_t child = fork();
    if (child == 0)
        return;
    while (strcmp(*script++, "join") != 0)
        continue;
    print_end_of(child);
}

/* The child runs the program that the next word names, or fails to. */
static void vfork_program(void)
{
    const char *program = *script++;
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0) {
        execlp(program, program, NULL);
        _exit(1);
    }
    print_end_of(child);
}

/* Starts anew with the words that remain. */
static void exec_self(void)
{
    execv("/proc/self/exe", script - 1);
}

static void exec_by_list(void)
{
    char *const environment[] = {"WORD=anew", NULL};
    execle("/bin/sh", "sh", "-c", "echo $WORD $0; exit 3", "by-list", NULL, environment);
}

static void exit_quickly(void)
{
    quick_exit(3);
}

static void end_main_thread(void)
{
    pthread_exit(NULL);
}

static void exec_nothing(void)
{
    execl("/nowhere", "nowhere", NULL);
    printf("exec failed with %d\n", errno);
}

static void join(void)
{
    exit(0);
}

static void exit_with(void)
{
    exit((int)strtol(*script, NULL, 10));
}

static void exit_at_once_with(void)
{
    _exit((int)strtol(*script, NULL, 10));
}

static const struct action {
    const char *word;
    void (*perform)(void);
} actions[] = {
    {"healthy", healthy},
    {"fault", fault},
    {"other-fault", other_fault},
    {"fault-showing-errors", fault_showing_errors},
    {"step", step},
    {"say", say},
    {"wait", wait_for_line},
    {"threads", count_threads},
    {"plugin", run_plugin},
    {"fork", fork_until_join},
    {"join", join},
    {"vfork", vfork_program},
    {"exec", exec_self},
    {"exec-nothing", exec_nothing},
    {"exec-list", exec_by_list},
    {"quick-exit", exit_quickly},
    {"thread-exit", end_main_thread},
    {"exit", exit_with},
    {"_exit", exit_at_once_with},
    {0},
};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (script = argv + 1; script < argv + argc;) {
        const struct action *action = actions;
        while (action->word && strcmp(action->word, *script) != 0)
            action++;
        if (!action->word) {
            fprintf(stderr, "actor: cannot %s\n", *script);
            return 2;
        }
        script++;
        action->perform();
    }
    return 0;
}
