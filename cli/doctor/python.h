/* Runs the doctor's PyTorch probe, which is a script that lies beside the tracer. */
#ifndef NT_CLI_DOCTOR_PYTHON_H
#define NT_CLI_DOCTOR_PYTHON_H

/* Replaces this process. `python` is NULL for the one on PATH, and `device` is "cpu" or "cuda". */
_Noreturn void run_python_probe(const char *python, const char *device);

#endif
