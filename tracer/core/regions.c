#include "tracer/core/regions.h"

#include <stdlib.h>
#include <string.h>

#define MAX_LEARNT_PER_BUFFER 16384

/* A learnt tensor. One whose end is not known is entered as a single byte. */
typedef struct {
    nt_format format;
    uint64_t user;
    bool guessed;

    /* One call walked on to here from the tensor before, as a loop over a batch does. A kernel
     * may well be given both as one tensor, so this is no boundary until one is pointed at it. */
    bool continues;
} learnt_tensor;

static void put_learnt(nt_buffer *buffer, nt_span span, learnt_tensor tensor)
{
    if (buffer->learnt.count >= MAX_LEARNT_PER_BUFFER)
        nt_ranges_clear(&buffer->learnt, free);
    learnt_tensor *copy = malloc(sizeof *copy);
    if (!copy)
        return;
    *copy = tensor;
    nt_ranges_put(&buffer->learnt, span, copy, free);
}

static bool is_declared(const nt_buffer *buffer, nt_span span, const nt_declaration *declaration)
{
    const nt_range *range = nt_ranges_at(&buffer->declared, span.begin);
    if (!range || range->span.begin != span.begin || range->span.end != span.end)
        return false;
    const nt_declaration *old = range->value;
    return old->name == declaration->name && old->format == declaration->format &&
           old->role == declaration->role && old->rank == declaration->rank &&
           memcmp(old->sizes, declaration->sizes, old->rank * sizeof old->sizes[0]) == 0;
}

bool nt_region_declare(nt_buffer *buffer, nt_span span, const nt_declaration *declaration)
{
    bool is_new = !is_declared(buffer, span, declaration);
    nt_declaration *copy = is_new ? nt_pool_allocate(sizeof *copy) : NULL;
    if (!copy)
        return false;
    *copy = *declaration;
    nt_ranges_put(&buffer->declared, span, copy, nt_pool_free);
    nt_ranges_erase(&buffer->learnt, span, free);
    return true;
}

void nt_region_withdraw(nt_buffer *buffer, uint64_t address)
{
    nt_ranges_erase(&buffer->declared, (nt_span){address, address + 1}, nt_pool_free);
}

static bool is_surely(const nt_range *range, nt_format format)
{
    const learnt_tensor *tensor = range ? range->value : NULL;
    return tensor && tensor->format == format && !tensor->guessed;
}

void nt_region_learn_extent(nt_buffer *buffer, nt_span span, nt_format format, uint64_t user)
{
    if (nt_ranges_at(&buffer->declared, span.begin))
        return;
    learnt_tensor tensor = {.format = format, .user = user};
    const nt_range *around = nt_ranges_at(&buffer->learnt, span.begin);

    if (is_surely(around, format)) {
        /* A slice of a tensor is not the start of another. */
        if (span.end <= around->span.end)
            return;
        span.begin = around->span.begin;
        tensor = *(learnt_tensor *)around->value;
        /* A kernel gave only its start, and this call may be about to walk along it. */
        if (!tensor.user)
            tensor.user = user;
    } else {
        const nt_range *previous = nt_ranges_at(&buffer->learnt, span.begin - 1);
        tensor.continues =
            is_surely(previous, format) && ((learnt_tensor *)previous->value)->user == user;
    }
    put_learnt(buffer, span, tensor);
}

void nt_region_learn_start(nt_buffer *buffer, uint64_t address, nt_format format)
{
    if (nt_ranges_at(&buffer->declared, address))
        return;
    nt_range *around = nt_ranges_at(&buffer->learnt, address);
    learnt_tensor *tensor = around ? around->value : NULL;
    bool fits = tensor && (format == NT_NO_FORMAT || format == tensor->format);

    if (fits && around->span.begin == address) {
        tensor->continues = false;
        tensor->guessed &= format == NT_NO_FORMAT;
    } else if (!fits || (tensor->guessed && format != NT_NO_FORMAT)) {
        put_learnt(buffer, (nt_span){address, address + 1}, (learnt_tensor){.format = format});
    }
}

/* Where the next tensor after `address` begins. */
static uint64_t next_start(const nt_buffer *buffer, uint64_t address)
{
    const nt_range *declared = nt_ranges_from(&buffer->declared, address);
    uint64_t limit = nt_buffer_end(buffer, address);
    if (declared && declared->span.begin < limit)
        limit = declared->span.begin;

    const nt_range *end = buffer->learnt.items + buffer->learnt.count;
    const nt_range *range = nt_ranges_from(&buffer->learnt, address);
    for (; range && range < end && range->span.begin < limit; range++) {
        if (range->span.begin > address && !((learnt_tensor *)range->value)->continues)
            return range->span.begin;
    }
    return limit;
}

void nt_region_doubt(nt_buffer *buffer, nt_span span)
{
    const nt_range *end = buffer->learnt.items + buffer->learnt.count;
    const nt_range *range = nt_ranges_from(&buffer->learnt, span.begin);
    for (; range && range < end && range->span.begin < span.end; range++)
        ((learnt_tensor *)range->value)->guessed = true;
}

nt_region nt_region_at(const nt_buffer *buffer, uint64_t address)
{
    const nt_range *range = nt_ranges_at(&buffer->declared, address);
    if (range) {
        const nt_declaration *declaration = range->value;
        return (nt_region){.end = range->span.end, .format = declaration->format, .declared = true};
    }
    nt_region region = {.end = next_start(buffer, address)};
    range = nt_ranges_at(&buffer->learnt, address);
    if (range) {
        const learnt_tensor *tensor = range->value;
        region.format = tensor->format;
        region.guessed = tensor->guessed;
    }
    return region;
}

void nt_region_label(const nt_buffer *buffer, nt_span span, nt_operand *operand)
{
    bool needs_nothing = operand->in_storage && operand->name && operand->role;
    const nt_range *range = needs_nothing ? NULL : nt_ranges_at(&buffer->declared, span.begin);
    if (!range)
        return;
    const nt_declaration *declaration = range->value;
    bool within = span.end <= range->span.end;
    if (!operand->name && within)
        operand->name = declaration->name;

    /* A flat buffer of parameters is a parameter too. */
    if (operand->role == NT_NO_ROLE && (within || operand->in_storage))
        operand->role = declaration->role;

    bool flat = operand->rank == 1 && operand->strides[0] == 1;
    bool whole = span.begin == range->span.begin && span.end == range->span.end;
    if (flat && whole && !operand->in_storage && operand->format == declaration->format)
        nt_operand_reshape(operand, declaration->rank, declaration->sizes);
}
