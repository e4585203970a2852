#include "tracer/sources/launch.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/core/lock.h"
#include "tracer/core/names.h"
#include "tracer/core/regions.h"
#include "tracer/sources/code.h"
#include "tracer/sources/nccl.h"
#include "tracer/sources/tensor_map.h"

/* A launch's arguments come with a pointer to each, or packed in one buffer. */
typedef struct {
    void **each;
    const char *packed;
    size_t packed_size;
    const nt_ptx_pointers *in_ptx; /* what the kernel's code says of them, or NULL */
} arguments;

/* A word of the arguments that points into a live allocation. */
typedef struct {
    const nt_parameter *parameter;
    size_t offset; /* in the parameter */
    nt_parameter_type type;
    bool is_typed_by_ptx;
    uint64_t address;
    nt_buffer *buffer;
    nt_mapped_tensor mapped; /* if it is a TMA descriptor */
} pointer;

typedef NT_ARRAY(pointer) pointers;

static arguments arguments_of(void **params, void **extra)
{
    arguments found = {.each = params};
    for (; !params && extra && extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
        if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
            found.packed = extra[1];
        else if (extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && extra[1])
            found.packed_size = *(size_t *)extra[1];
    }
    return found;
}

static const char *bytes_of(const arguments *given, const nt_kernel *kernel, unsigned index)
{
    const nt_parameter *parameter = &kernel->parameters[index];
    if (given->each)
        return given->each[index];
    bool present = given->packed && parameter->offset + parameter->size <= given->packed_size;
    return present ? given->packed + parameter->offset : NULL;
}

static bool is_repeat(const pointers *found, const pointer *word)
{
    nt_array_each(earlier, found) {
        if (earlier->address == word->address && earlier->type.read_only == word->type.read_only)
            return true;
    }
    return false;
}

/* Fills in what the signature leaves open. */
static void consult_ptx(pointer *word, unsigned index, const nt_ptx_pointers *in_ptx)
{
    for (unsigned i = 0; in_ptx && !word->type.format && i < in_ptx->count; i++) {
        const nt_ptx_pointer *use = &in_ptx->items[i];
        if (use->parameter != index || use->offset != word->offset)
            continue;
        word->type.format = use->format;
        word->type.read_only |= use->read_only;
        word->is_typed_by_ptx = true;
    }
}

static void find_pointers(nt_op *op, const nt_kernel *kernel, unsigned index,
                          const arguments *given, pointers *found)
{
    const nt_parameter *parameter = &kernel->parameters[index];
    const char *bytes = bytes_of(given, kernel, index);
    if (parameter->offset % sizeof(uint64_t))
        return;
    for (size_t offset = 0; offset + sizeof(uint64_t) <= parameter->size;
         offset += sizeof(uint64_t)) {
        pointer word = {.parameter = parameter, .offset = offset, .type = parameter->type};
        consult_ptx(&word, index, given->in_ptx);
        memcpy(&word.address, bytes + offset, sizeof word.address);
        if (offset + sizeof(CUtensorMap) <= parameter->size &&
            nt_tensor_map_find(bytes + offset, &word.mapped)) {
            word.address = word.mapped.address;
            offset += sizeof(CUtensorMap) - sizeof(uint64_t);
        }
        word.buffer = nt_buffer_at(word.address);

        if (!word.buffer && word.address &&
            (nt_format_is_float(parameter->type.format) || word.mapped.address))
            nt_op_unchecked(op, "an operand is not in an allocation that the tracer knows");
        if (word.buffer && !is_repeat(found, &word) && !nt_array_push(found, word))
            nt_op_unchecked(op, "the tracer ran out of memory");
    }
}

static void read_argument(nt_op *op, const nt_kernel *kernel, unsigned index,
                          const arguments *given, pointers *found)
{
    const nt_parameter *parameter = &kernel->parameters[index];
    const char *bytes = bytes_of(given, kernel, index);
    nt_parameter_type type = parameter->type;
    if (!bytes) {
        nt_op_unchecked(op, "its arguments are incomplete");
    } else if (type.kind == NT_PARAMETER_NUMBER) {
        if (parameter->size == nt_format_bytes(type.format))
            nt_op_add_number(op, parameter->arg, nt_format_decode(type.format, bytes));
    } else if (type.kind == NT_PARAMETER_TABLE) {
        nt_op_unchecked(op, "it takes an array of pointers");
        op->writes_anywhere |= !type.read_only;
    } else {
        find_pointers(op, kernel, index, given, found);
    }
}

/* The format that the signature, a descriptor or the PTX vouches for. */
static nt_format stated_format(const pointer *word)
{
    nt_parameter_type type = word->type;
    if (word->mapped.format)
        return word->mapped.format;
    if (!type.carrier)
        return type.format;
    nt_format known = nt_region_at(word->buffer, word->address).format;
    return nt_format_is_float(known) && known != type.format ? NT_NO_FORMAT : type.format;
}

/* A word in a struct may be a leftover that the kernel never follows, and memory from a pool is
 * safe to read only in the order of its own stream. */
static bool is_safe_to_read(const pointer *word, CUstream stream)
{
    const nt_buffer *buffer = word->buffer;
    bool is_ordered = buffer->memory == NT_MEMORY_POOLED || buffer->memory == NT_MEMORY_OF_GRAPH;
    return !is_ordered || buffer->stream == stream;
}

static const char *name_of(const pointer *word)
{
    if (word->parameter->size <= sizeof(uint64_t))
        return word->parameter->arg;
    char arg[48];
    snprintf(arg, sizeof arg, "%s+%zu", word->parameter->arg, word->offset);
    return nt_name_locked(arg);
}

static nt_operand infer_operand(const pointer *word, CUstream stream)
{
    nt_region region = nt_region_at(word->buffer, word->address);
    nt_format format = region.declared ? region.format : stated_format(word);
    bool is_safe = is_safe_to_read(word, stream);
    if (word->is_typed_by_ptx && !region.declared && !is_safe)
        format = NT_NO_FORMAT;
    bool guessed = format == NT_NO_FORMAT && nt_format_is_float(region.format) && is_safe;
    if (guessed)
        format = region.format;

    nt_access access = word->type.read_only ? NT_READ : NT_UPDATE;
    bool is_mapped =
        word->mapped.rank && word->mapped.format == format &&
        word->mapped.bytes <= nt_buffer_end(word->buffer, word->address) - word->address;
    uint64_t bytes = is_mapped ? word->mapped.bytes : region.end - word->address;
    uint64_t count = bytes / nt_format_bytes(format);
    nt_operand operand = nt_operand_flat(name_of(word), access, word->address, format, count);
    if (is_mapped && word->mapped.dense)
        nt_operand_reshape(&operand, word->mapped.rank, word->mapped.sizes);
    operand.inferred = true;
    operand.guessed = guessed;
    operand.unscanned = format != NT_NO_FORMAT && !nt_format_is_float(format);
    return operand;
}

static void infer_pointers(nt_op *op, const nt_kernel *kernel, const arguments *given,
                           CUstream stream, pointers *found)
{
    nt_lock();
    for (unsigned i = 0; i < kernel->parameter_count; i++)
        read_argument(op, kernel, i, given, found);

    /* All starts first, so that each tensor ends where another of this launch begins. */
    nt_array_each(word, found)
        nt_region_learn_start(word->buffer, word->address, stated_format(word));
    nt_op_expect(op, found->count);
    nt_array_each(word, found) {
        nt_operand operand = infer_operand(word, stream);
        if (operand.format == NT_NO_FORMAT)
            nt_op_unchecked(op, "neither its signature nor its PTX gives an operand's format");
        nt_op_add(op, &operand);
    }
    nt_unlock();
}

static bool may_hide_pointers(const nt_kernel *kernel)
{
    for (unsigned i = 0; i < kernel->parameter_count; i++) {
        const nt_parameter *parameter = &kernel->parameters[i];
        if (!parameter->type.format && parameter->size >= sizeof(uint64_t))
            return true;
    }
    return false;
}

void nt_launch(nt_call *call, CUfunction handle, CUstream stream, void **params, void **extra)
{
    if (!call->outermost || !nt_tracer_admits_op() || !nt_driver_load())
        return;
    const nt_kernel *kernel = nt_kernel_of(handle);
    if (kernel->is_nccls) {
        nt_nccl_launch(call, kernel->name, stream);
        return;
    }
    nt_op *op = nt_call_inspect(call, NT_SOURCE_LAUNCH, kernel->name, stream);
    if (!op)
        return;
    if (!kernel->described) {
        nt_op_unchecked(op, "the driver does not describe it");
        op->writes_anywhere = true;
    }

    arguments given = arguments_of(params, extra);
    if (may_hide_pointers(kernel))
        given.in_ptx = nt_code_pointers(handle, kernel->name);
    pointers found = {0};
    nt_array_start_pooled(&found, NT_FIRST_CAPACITY);
    infer_pointers(op, kernel, &given, call->inspection.handle, &found);
    nt_pool_free(found.items);
    nt_inspection_before(&call->inspection);
}
