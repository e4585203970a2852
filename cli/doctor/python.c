/* Runs the doctor's PyTorch probe, which is a script that lies beside the tracer. */
#include "cli/doctor/python.h"

#include "cli/doctor/probes.h"
#include "cli/shim.h"
#include "cli/text.h"

#include <errno.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 900 /* it may have to build the adapter */
};

void run_python_probe(const char *python, const char *device)
{
    if (!shim_traces_pytorch()) {
        puts("NANTRACE_PYTORCH=0 leaves PyTorch out");
        exit(ABSENT);
    }
    char *script = formatted("%s/nantrace/python/doctor/probe.py", dirname(shim_path()));
    if (access(script, R_OK) != 0) {
        printf("cannot read %s: %s. Install nantrace again\n", script, strerror(errno));
        exit(FAILED);
    }

    if (!python)
        python = "python3";
    alarm(PATIENCE_SECONDS);
    execlp(python, python, script, device, NULL);
    printf("cannot run %s: %s. Name a Python with --python\n", python, strerror(errno));
    exit(ABSENT);
}
