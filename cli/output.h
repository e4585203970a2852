/* Where a command's result goes: stdout, or a file that is replaced whole or not at all. */
#ifndef NT_CLI_OUTPUT_H
#define NT_CLI_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

struct output {
    FILE *stream;
    const char *name;
    char *draft;  /* the file being written, or NULL if the output is written in place */
    char *target; /* what the draft will replace */
};

/* NULL and "-" mean stdout. These say why they fail. */
bool output_open(struct output *output, const char *path);
bool output_close(struct output *output);

/* Flushes stdout, and returns the exit status: 0, or EXIT_TROUBLE if something was not written. */
int finish_stdout(void);

#endif
