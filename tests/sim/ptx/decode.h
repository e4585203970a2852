/* Decodes a mnemonic such as `fma.rn.ftz.f32`, and chooses the function that runs it. */
#ifndef SIM_PTX_DECODE_H
#define SIM_PTX_DECODE_H

#include "tests/sim/ptx/program.h"

/* One way to run an opcode. An instruction takes the first form that fits it. */
typedef struct {
    const char *opcode;
    unsigned kinds; /* of the first type */
    handler *run;
    instruction_mode mode;
    unsigned flags; /* those that `run` honours */
    bool (*fits)(const instruction *in);
} form;

/* One table for each file in instructions/, ended by a row of zeros. */
extern const form atomic_forms[], barrier_forms[], bit_forms[], builtin_forms[], collective_forms[],
    compare_forms[], control_forms[], convert_forms[], float_forms[], integer_forms[],
    matrix_forms[], memory_forms[], move_forms[];

instruction blank_instruction(const char *text);
bool is_opcode(token opcode);

/* Reads what follows the opcode's dot. Returns false if a modifier is unknown. */
bool decode_modifiers(token names, instruction *in);

/* An instruction that no form fits gets a handler that fails. */
void choose_handler(token opcode, instruction *in);

#endif
