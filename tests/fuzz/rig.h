/* What the libFuzzer targets share. */
#ifndef FUZZ_RIG_H
#define FUZZ_RIG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most);
/* NOLINTEND(readability-identifier-naming) */

/* A new folder in the working one, the same for the whole run. */
const char *rig_folder(void);

/* Writes a file there, and returns its path, which lasts until the next call. */
const char *rig_write(const char *name, const void *data, size_t size);

/* The input as a string, to free. */
char *rig_text(const uint8_t *data, size_t size);

/* Collects what is written to `stream`. */
typedef struct {
    FILE *stream;
    char *text;
    size_t length;
} rig_output;

void rig_output_open(rig_output *output);

/* Aborts if the output holds an escape character, or is meant as JSON and is not. */
void rig_output_close(rig_output *output, bool is_json);

#endif
