/* Control flow is ignored: each register stands for all that is ever put in it. */
#include "tracer/sources/ptx_types.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tracer/base/map.h"
#include "tracer/sources/ptx_opcode.h"

#define MAX_PASSES 12

typedef uint64_t word_set;

typedef struct reg {
    word_set words;     /* that it may be an address derived from */
    unsigned parameter; /* one more than the parameter whose own address it holds, or 0 */

    /* Registers that hold the same bits are joined, and the last of the chain speaks for all. */
    struct reg *joined_to;
    nt_ptx_uses uses;
    word_set data_of; /* the words through which those bits are loaded or stored */
} reg;

typedef struct {
    const char *kernel;
    nt_ptx_reader reader;
    nt_ptx_instruction now;
    reg *regs[NT_PTX_MAX_TERMS]; /* of its terms; NULL for a number */
    nt_map registers;
    nt_ptx_pointers words;
    unsigned narrowest[NT_PTX_MAX_WORDS]; /* access through each word, in bytes */
    word_set accessed, written;
    bool hides_words; /* some may be loaded in a way that is not followed */
    bool changed, failed;
} analysis;

static unsigned parameter_named(const analysis *self, nt_ptx_word word)
{
    size_t length = strlen(self->kernel);
    size_t prefix = length + strlen("_param_");
    bool matches = word.length > prefix && memcmp(word.text, self->kernel, length) == 0 &&
                   memcmp(word.text + length, "_param_", prefix - length) == 0;
    return matches ? 1 + (unsigned)strtoul(word.text + prefix, NULL, 10) : 0;
}

static reg *register_named(analysis *self, nt_ptx_word word)
{
    if (isdigit((unsigned char)word.text[0]) || word.text[0] == '-')
        return NULL;
    uint64_t key = word.text[0] == '%' ? 0 : self->reader.block + 1;
    for (size_t i = 0; i < word.length; i++)
        key = nt_hash(key, (unsigned char)word.text[i]);
    reg *found = nt_map_get(&self->registers, key);
    if (found)
        return found;
    found = calloc(1, sizeof *found);
    if (found && nt_map_put(&self->registers, key, found)) {
        found->parameter = parameter_named(self, word);
        return found;
    }
    free(found);
    self->failed = true;
    return NULL;
}

static reg *bits_of(reg *member)
{
    for (reg *next; (next = member->joined_to); member = next) {
        if (next->joined_to)
            member->joined_to = next->joined_to;
    }
    return member;
}

static void join(reg *one, reg *other)
{
    one = bits_of(one);
    other = bits_of(other);
    if (one == other)
        return;
    one->joined_to = other;
    other->uses |= one->uses;
    other->data_of |= one->data_of;
}

static void derive(analysis *self, reg *result, word_set words)
{
    self->changed |= (words & ~result->words) != 0;
    result->words |= words;
}

static word_set word_at(analysis *self, unsigned parameter, size_t offset)
{
    nt_ptx_pointers *words = &self->words;
    unsigned i = 0;
    while (i < words->count &&
           (words->items[i].parameter != parameter || words->items[i].offset != offset))
        i++;
    if (i == NT_PTX_MAX_WORDS)
        return 0;
    if (i == words->count)
        words->items[words->count++] = (nt_ptx_pointer){parameter, offset, .format = NT_NO_FORMAT};
    return (word_set)1 << i;
}

/* The terms are the results, then the address's base, then perhaps its offset. */
static void load_parameter(analysis *self, nt_ptx_opcode opcode)
{
    unsigned base = 0;
    while (base < self->now.count && !self->now.terms[base].in_address)
        base++;
    if (base == self->now.count || !self->regs[base] || !self->regs[base]->parameter ||
        opcode.bytes != sizeof(uint64_t))
        return;
    size_t offset =
        base + 1 < self->now.count ? strtoul(self->now.terms[base + 1].word.text, NULL, 10) : 0;
    for (unsigned i = 0; i < base; i++, offset += sizeof(uint64_t)) {
        if (self->regs[i])
            derive(self, self->regs[i], word_at(self, self->regs[base]->parameter - 1, offset));
    }
}

static word_set words_in(const analysis *self, bool of_address)
{
    word_set words = 0;
    for (unsigned i = 0; i < self->now.count; i++) {
        if (self->regs[i] && self->now.terms[i].in_address == of_address)
            words |= self->regs[i]->words;
    }
    return words;
}

static void access_memory(analysis *self, nt_ptx_opcode opcode)
{
    word_set words = words_in(self, true);
    self->accessed |= words;
    /* An address that is stored, or passed to a function, may be written through anywhere. */
    if (opcode.effect != NT_PTX_LOADS)
        self->written |= words | words_in(self, false);
    for (unsigned word = 0; opcode.bytes && word < self->words.count; word++) {
        if (words >> word & 1 && (!self->narrowest[word] || opcode.bytes < self->narrowest[word]))
            self->narrowest[word] = opcode.bytes;
    }
    for (unsigned i = 0; i < self->now.count; i++) {
        if (!self->regs[i] || self->now.terms[i].in_address)
            continue;
        bits_of(self->regs[i])->data_of |= words;
        if (opcode.effect == NT_PTX_UPDATES)
            bits_of(self->regs[i])->uses |= opcode.operands;
    }
}

/* Before compute capability 9.0, bf16 is widened by `mov.b32 wide, {0, narrow}`. */
static bool widens_bf16(const analysis *self, nt_ptx_opcode opcode)
{
    const nt_ptx_term *terms = self->now.terms;
    return opcode.effect == NT_PTX_MOVES && opcode.bytes == 4 && self->now.count == 3 &&
           terms[1].operand == 1 && terms[2].operand == 1 && !self->regs[1] && self->regs[2];
}

static void flow(analysis *self, nt_ptx_opcode opcode, reg *result, reg *operand, unsigned position)
{
    if (opcode.effect != NT_PTX_SCALES)
        derive(self, result, operand->words);
    bool is_copy = opcode.effect == NT_PTX_MOVES && self->now.count == 2;
    if (operand->parameter && is_copy &&
        (!result->parameter || result->parameter == operand->parameter)) {
        self->changed |= !result->parameter;
        result->parameter = operand->parameter;
    } else if (operand->parameter) {
        self->hides_words = true;
    }
    /* selp's third operand is its condition. */
    if (opcode.effect == NT_PTX_MOVES && position < 3)
        join(result, operand);
}

static void compute(analysis *self, nt_ptx_opcode opcode)
{
    if (widens_bf16(self, opcode)) {
        bits_of(self->regs[2])->uses |= 1U << NT_BF16;
        return;
    }
    self->written |= words_in(self, true); /* by an instruction that is not known here */
    const nt_ptx_term *terms = self->now.terms;
    for (unsigned i = 0; i < self->now.count; i++) {
        if (!self->regs[i])
            continue;
        if (opcode.effect != NT_PTX_MOVES)
            bits_of(self->regs[i])->uses |= terms[i].operand ? opcode.operands : opcode.result;
        for (unsigned result = 0; terms[i].operand && !terms[result].operand; result++) {
            if (self->regs[result])
                flow(self, opcode, self->regs[result], self->regs[i], terms[i].operand);
        }
    }
}

static void take_a_pass(analysis *self, nt_ptx_reader body)
{
    self->changed = false;
    for (self->reader = body; nt_ptx_next(&self->reader, &self->now);) {
        for (unsigned i = 0; i < self->now.count; i++)
            self->regs[i] = register_named(self, self->now.terms[i].word);
        nt_ptx_opcode opcode = nt_ptx_opcode_of(self->now.opcode);
        if (opcode.effect == NT_PTX_LOADS_PARAMETER)
            load_parameter(self, opcode);
        else if (opcode.effect >= NT_PTX_LOADS)
            access_memory(self, opcode);
        else
            compute(self, opcode);
    }
}

/* Integers are not believed if they are narrow, or are also worked on as bits: that is how floats
 * are rounded by hand, and sorted. */
static nt_format format_of(const analysis *self, unsigned word)
{
    nt_ptx_uses uses = 0;
    for (size_t i = 0; i < self->registers.capacity; i++) {
        const reg *each = self->registers.entries[i].value;
        if (each && !each->joined_to && each->data_of >> word & 1)
            uses |= each->uses;
    }
    unsigned bytes = self->narrowest[word];
    if (uses == NT_USED_AS_INTEGER && bytes >= sizeof(uint32_t))
        return bytes == sizeof(uint32_t) ? NT_INT32 : NT_INT64;
    for (nt_format format = 0; format < NT_FORMAT_COUNT; format++) {
        if (uses == 1U << format && nt_format_bytes(format) <= bytes)
            return format;
    }
    return NT_NO_FORMAT;
}

void nt_ptx_read_pointers(const char *text, const char *kernel, nt_ptx_pointers *pointers)
{
    pointers->count = 0;
    nt_ptx_reader body;
    analysis *self = nt_ptx_find_kernel(text, kernel, &body) ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return;
    self->kernel = kernel;
    self->changed = true;
    for (int pass = 0; self->changed && pass < MAX_PASSES; pass++)
        take_a_pass(self, body);

    for (unsigned word = 0; !self->changed && !self->failed && word < self->words.count; word++) {
        if (!(self->accessed >> word & 1))
            continue;
        nt_ptx_pointer *pointer = &pointers->items[pointers->count++];
        *pointer = self->words.items[word];
        pointer->format = format_of(self, word);
        pointer->read_only = !(self->written >> word & 1) && !self->hides_words;
    }
    nt_map_clear(&self->registers, free);
    free(self);
}
