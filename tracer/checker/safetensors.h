/* Writes operands to a safetensors file. */
#ifndef NT_TRACER_SAFETENSORS_H
#define NT_TRACER_SAFETENSORS_H

#include <stdio.h>

#include "tracer/core/op.h"

typedef NT_ARRAY(const nt_operand *) nt_operand_list;

/* Copies a stretch of an operand's memory to the host. */
typedef bool nt_fetch(void *copy, const nt_operand *operand, uint64_t address, size_t bytes);

/* The size of its elements with no gaps between them. */
uint64_t nt_dense_bytes(const nt_operand *operand);

/* Each is written in row-major order, under its argument's name. */
bool nt_write_safetensors(FILE *file, const nt_operand_list *operands, nt_fetch *fetch);

#endif
