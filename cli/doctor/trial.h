/* Runs a probe under the tracer, and judges its report. */
#ifndef NT_CLI_DOCTOR_TRIAL_H
#define NT_CLI_DOCTOR_TRIAL_H

#include "cli/doctor/probes.h"

/* The shim must be in LD_PRELOAD. `python` is for a PyTorch probe, and may be NULL.
 * `detail` gets a line for the user, which the caller frees. */
enum outcome try_probe(const struct probe *probe, const char *python, char **detail);

#endif
