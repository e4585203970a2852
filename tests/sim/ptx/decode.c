/* Chooses the function that runs an instruction. */
#include "tests/sim/ptx/decode.h"

#include <fenv.h>

#include "tests/sim/ptx/error.h"

static const form *const families[] = {
    move_forms,    integer_forms, memory_forms,     control_forms, compare_forms, float_forms,
    convert_forms, bit_forms,     collective_forms, atomic_forms,  barrier_forms, matrix_forms,
    builtin_forms, NULL,
};

static void run_unsupported(warp *w, const instruction *in, lane_mask lanes)
{
    (void)w, (void)in, (void)lanes;
    ptx_fail(PTX_UNSUPPORTED, "the simulator does not have this instruction");
}

static void run_with_rounding(warp *w, const instruction *in, lane_mask lanes)
{
    fesetround(in->rounding);
    in->run_rounded(w, in, lanes);
    fesetround(FE_TONEAREST);
}

instruction blank_instruction(const char *text)
{
    return (instruction){
        .type = &no_type,
        .source_type = &no_type,
        .third_type = &no_type,
        .second_result = {.bank = BANK_REGISTERS, .index = REGISTER_SINK},
        .vector_length = 1,
        .rounding = FE_TONEAREST,
        .text = text,
    };
}

static bool form_fits(const form *candidate, const instruction *in)
{
    return candidate->kinds & in->type->kind && !(in->flags & ~candidate->flags) &&
           (candidate->mode == MODE_ANY || candidate->mode == in->mode) &&
           (!candidate->fits || candidate->fits(in));
}

/* With no instruction, any form of the opcode will do. */
static const form *find_form(token opcode, const instruction *in)
{
    for (size_t i = 0; families[i]; i++)
        for (const form *candidate = families[i]; candidate->opcode; candidate++)
            if (token_is(opcode, candidate->opcode) && (!in || form_fits(candidate, in)))
                return candidate;
    return NULL;
}

bool is_opcode(token opcode)
{
    return find_form(opcode, NULL) != NULL;
}

void choose_handler(token opcode, instruction *in)
{
    /* A cache policy is the last operand, and changes no result. */
    if (in->flags & FLAG_CACHE_HINT && in->operand_count > 0)
        in->operands[--in->operand_count] = (operand){0};
    in->flags &= ~FLAG_CACHE_HINT;

    const form *chosen = find_form(opcode, in);
    in->run = chosen ? chosen->run : run_unsupported;
    if (in->rounding != FE_TONEAREST) {
        in->run_rounded = in->run;
        in->run = run_with_rounding;
    }
}
