/* `nantrace doctor`: checks this machine by planting faults and finding them. */
#include "cli/doctor/trial.h"
#include "cli/options.h"
#include "cli/output.h"
#include "cli/shim.h"
#include "tracer/base/bundled.h"

#include <dlfcn.h>
#include <stdlib.h>

static const char help[] =
    "Usage: nantrace doctor [--python PATH]\n"
    "Checks that nantrace works on this machine, by planting faults and finding them:\n"
    "in host memory, in a CUDA kernel, in a cuBLAS product, and in PyTorch's tensors.\n"
    "It builds the adapter for that PyTorch, so that later runs need no compiler.\n"
    "\n"
    "      --python PATH   the Python whose PyTorch to check; by default python3, if it has one\n"
    "  -h, --help          show this help\n"
    "\n"
    "Exit status: 0, also if there is no CUDA driver at all; 1 if a check fails.\n";

enum {
    OPTION_PYTHON = FIRST_LONG_OPTION
};

static const struct option options[] = {
    {"python", required_argument, NULL, OPTION_PYTHON},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static void print_check(enum outcome outcome, const char *subject, const char *detail)
{
    static const char *const labels[] = {[PASSED] = "ok", [ABSENT] = "absent", [FAILED] = "FAILED"};
    printf("%-8s%-16s%s\n", labels[outcome], subject, detail);
    fflush(stdout);
}

static bool check_library(const char *subject, const char *file, const char *remedy)
{
    bool loads = dlopen(file, RTLD_NOW | RTLD_LOCAL) != NULL;
    char *detail = loads ? formatted("%s loads", file) : formatted("%s. %s", dlerror(), remedy);
    print_check(loads ? PASSED : FAILED, subject, detail);
    free(detail);
    return loads;
}

static bool check_libraries(void)
{
    char *shim = shim_path();
    bool load = check_library("tracer", shim, "Run `make`, and keep bin/ and lib/ side by side");
    load &= check_library("cJSON", NT_CJSON_LIBRARY, "Install it (Debian and Ubuntu: libcjson1)");
    load &=
        check_library("libunwind", NT_UNWIND_LIBRARY, "Install it (Debian and Ubuntu: libunwind8)");
    free(shim);
    return load;
}

static enum outcome check_probe(const struct probe *probe, const char *python)
{
    char *detail;
    enum outcome outcome = try_probe(probe, python, &detail);
    if (outcome == ABSENT && python && probe == &pytorch_probes[0])
        outcome = FAILED; /* this PyTorch was asked for */
    print_check(outcome, probe->name, detail);
    free(detail);
    return outcome;
}

/* Each probe needs what those before it do, so the first that cannot pass is the last. */
static enum outcome check_probes(const struct probe *list, const char *python)
{
    enum outcome outcome = PASSED;
    for (const struct probe *probe = list; probe->name && outcome == PASSED; probe++)
        outcome = check_probe(probe, python);
    return outcome;
}

static enum outcome check_machine(const char *python)
{
    if (!check_libraries() || !shim_preload())
        return FAILED;
    enum outcome cuda = check_probes(probes, NULL);
    enum outcome pytorch = check_probes(pytorch_probes, python);
    return cuda == PASSED || pytorch == FAILED ? pytorch : cuda;
}

static int doctor_main(int argc, char **argv)
{
    static const struct syntax syntax = {&doctor_command, ":h", options};
    static const char *const conclusions[] = {
        [PASSED] = "nantrace works on this machine.",
        [ABSENT] = "nantrace works with what this machine has.",
        [FAILED] = "nantrace does not work on this machine.",
    };

    const char *python = NULL;
    while (next_option(&syntax, argc, argv) == OPTION_PYTHON)
        python = optarg;
    if (optind < argc)
        usage_error(&doctor_command, "doctor takes no argument, but was given '%s'", argv[optind]);

    enum outcome outcome = check_machine(python);
    puts(conclusions[outcome]);
    return finish_stdout() == EXIT_SUCCESS && outcome != FAILED ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {"doctor", "check this machine by planting faults", help,
                                       doctor_main};
