/* Recognises the files that people take for safetensors. */
#ifndef NT_CLI_FOREIGN_H
#define NT_CLI_FOREIGN_H

#include <stdint.h>

#define FOREIGN_START_BYTES 32

/* What a file of this size and beginning is, and what to do about it. Zeros pad a short `start`. */
const char *foreign_kind(const char start[FOREIGN_START_BYTES], uint64_t size);

#endif
