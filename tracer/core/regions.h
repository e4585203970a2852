/* Where the tensors in an allocation begin and end, and what their formats are.
 *
 * Some are declared by the program. The rest is learnt from how the memory is used, and goes out
 * of date when an allocator recycles it. All of these need the lock. */
#ifndef NT_REGIONS_H
#define NT_REGIONS_H

#include "tracer/core/buffers.h"
#include "tracer/core/op.h"

typedef struct {
    const char *name;
    nt_format format;
    nt_role role;
    unsigned rank;
    int64_t sizes[NT_OPERAND_RANK];
} nt_declaration;

/* What is known of the tensor at some address. */
typedef struct {
    uint64_t end;     /* it reaches no further, as far as is known */
    nt_format format; /* may be none */
    bool guessed;     /* something of unknown format may have been written there since */
    bool declared;
} nt_region;

/* False if just that was declared already. */
bool nt_region_declare(nt_buffer *buffer, nt_span span, const nt_declaration *declaration);
void nt_region_withdraw(nt_buffer *buffer, uint64_t address);

/* Notes that a library call used `span` as `format`. `user` tells that call's argument apart. */
void nt_region_learn_extent(nt_buffer *buffer, nt_span span, nt_format format, uint64_t user);

/* Notes that a kernel was given this address, as a pointer to `format` if that is known. */
void nt_region_learn_start(nt_buffer *buffer, uint64_t address, nt_format format);

/* Notes that data of unknown format may have been written to `span`. */
void nt_region_doubt(nt_buffer *buffer, nt_span span);

nt_region nt_region_at(const nt_buffer *buffer, uint64_t address);

/* Gives an operand in `span` the name and role of the declared tensor that holds it, and its
 * shape too if the operand is flat and is all of that tensor. */
void nt_region_label(const nt_buffer *buffer, nt_span span, nt_operand *operand);

#endif
