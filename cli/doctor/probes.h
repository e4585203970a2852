/* Small programs with a known fault, or none. `nantrace probe NAME` runs one. */
#ifndef NT_CLI_DOCTOR_PROBES_H
#define NT_CLI_DOCTOR_PROBES_H

/* A probe exits with one of these. Its last line of output says what it ran on, or what is wrong.
 */
enum outcome {
    PASSED = 0,
    FAILED = 1,
    ABSENT = 3, /* what it needs is not installed */
};

struct probe {
    const char *name;
    void (*run)(void);
    const char *culprit; /* part of the name of the op that must be blamed; NULL if it is healthy */
    const char *proof;   /* what passing shows */
    const char *device;  /* in place of `run`: where the PyTorch probe puts its tensors */
};

/* Each list ends with {NULL}. */
extern const struct probe probes[];
extern const struct probe pytorch_probes[];

#endif
