/* Splits a kernel's PTX into instructions, and those into names and numbers. */
#ifndef NT_PTX_SYNTAX_H
#define NT_PTX_SYNTAX_H

#include <stdbool.h>
#include <stddef.h>

#define NT_PTX_MAX_TERMS 320 /* a wgmma may name 256 accumulators */

typedef struct {
    const char *text;
    size_t length;
} nt_ptx_word;

typedef struct {
    nt_ptx_word word;
    unsigned operand; /* which one it is part of */
    bool in_address;
} nt_ptx_term;

typedef struct {
    nt_ptx_word opcode; /* with its modifiers */
    nt_ptx_term terms[NT_PTX_MAX_TERMS];
    unsigned count;
} nt_ptx_instruction;

typedef struct {
    const char *at;
    unsigned depth;
    unsigned block; /* a number for the latest inner block, which has registers of its own */
} nt_ptx_reader;

/* A reader at the start of the kernel's body. False if the text has no such kernel. */
bool nt_ptx_find_kernel(const char *text, const char *name, nt_ptx_reader *reader);

/* False at the end of the body. */
bool nt_ptx_next(nt_ptx_reader *reader, nt_ptx_instruction *instruction);

/* Takes the next part of a word that is divided by dots. It is empty if there is none. */
nt_ptx_word nt_ptx_take_part(nt_ptx_word *rest);

/* Whether the word is one of those in `list`, which are divided by spaces. */
bool nt_ptx_is_among(nt_ptx_word word, const char *list);

#endif
