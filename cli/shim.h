/* Finds libnantrace.so, and has the programs that we start load it. */
#ifndef NT_CLI_SHIM_H
#define NT_CLI_SHIM_H

#include <stdbool.h>

/* Where it should be: in ../lib from this executable. The caller frees the path. */
char *shim_path(void);

/* Puts it at the head of our LD_PRELOAD, or says why it cannot. */
bool shim_preload(void);

/* False if our environment tells it to stay out of Python. */
bool shim_traces_pytorch(void);

#endif
