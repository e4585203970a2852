#include "tracer/sources/ptx_opcode.h"

#include "tracer/base/array.h"

static const struct type {
    const char *names;
    nt_ptx_uses use;
    unsigned bytes;
} types[] = {
    {"f16", 1U << NT_FP16, 2},
    {"f16x2", 1U << NT_FP16, 4},
    {"bf16", 1U << NT_BF16, 2},
    {"bf16x2", 1U << NT_BF16, 4},
    {"f32 tf32", 1U << NT_FP32, 4},
    {"f32x2", 1U << NT_FP32, 8},
    {"f64", 1U << NT_FP64, 8},
    {"e4m3x2", 1U << NT_FP8_E4M3, 2},
    {"e5m2x2", 1U << NT_FP8_E5M2, 2},
    {"s8 u8", NT_USED_AS_INTEGER, 1},
    {"s16 u16", NT_USED_AS_INTEGER, 2},
    {"s32 u32", NT_USED_AS_INTEGER, 4},
    {"s64 u64", NT_USED_AS_INTEGER, 8},
    {"b8", NT_USED_AS_BITS, 1},
    {"b16 e2m1x2 e2m3x2 e3m2x2 ue8m0x2", NT_USED_AS_BITS, 2},
    {"b32", NT_USED_AS_BITS, 4},
    {"b64 b128", NT_USED_AS_BITS, 8},
};

static const struct {
    const char *names;
    nt_ptx_effect effect;
} effects[] = {
    {"mul shl shr div rem setp", NT_PTX_SCALES},
    {"mov selp", NT_PTX_MOVES},
    {"ld ldu prefetch", NT_PTX_LOADS},
    {"st", NT_PTX_STORES},
    {"atom red cp multimem wmma", NT_PTX_UPDATES},
};

/* These name types that are not simply those of their result and operands. */
#define UNTYPED "mma wmma wgmma tcgen05 ldmatrix stmatrix shfl tex tld4 suld sust cp set slct"

static const struct type *type_named(nt_ptx_word name)
{
    for (size_t i = 0; i < NT_COUNT(types); i++) {
        if (nt_ptx_is_among(name, types[i].names))
            return &types[i];
    }
    return NULL;
}

/* Packed floats are taken apart with these, so they do not show that a value is an integer. */
static bool only_cuts_bits(nt_ptx_word name, nt_ptx_opcode opcode, bool is_signed)
{
    return nt_ptx_is_among(name, "cvt shr bfe") && !is_signed &&
           (opcode.result | opcode.operands) == NT_USED_AS_INTEGER;
}

nt_ptx_opcode nt_ptx_opcode_of(nt_ptx_word word)
{
    nt_ptx_opcode opcode = {0};
    nt_ptx_word name = nt_ptx_take_part(&word);
    for (size_t i = 0; i < NT_COUNT(effects); i++) {
        if (nt_ptx_is_among(name, effects[i].names))
            opcode.effect = effects[i].effect;
    }
    bool is_signed = false;
    while (word.length && !nt_ptx_is_among(name, UNTYPED)) {
        nt_ptx_word modifier = nt_ptx_take_part(&word);
        if (opcode.effect == NT_PTX_LOADS && nt_ptx_is_among(modifier, "param param::entry"))
            opcode.effect = NT_PTX_LOADS_PARAMETER;

        /* Of two types, as in a conversion, the first is the result's. */
        const struct type *type = type_named(modifier);
        if (type) {
            opcode.result = opcode.result ? opcode.result : type->use;
            opcode.operands = type->use;
            opcode.bytes = type->bytes;
            is_signed |= modifier.text[0] == 's';
        }
    }
    if (only_cuts_bits(name, opcode, is_signed))
        opcode.result = opcode.operands = NT_USED_AS_BITS;
    if (nt_ptx_is_among(name, "shl") && opcode.bytes == sizeof(uint64_t))
        opcode.result = opcode.operands = 0; /* it scales an index */
    return opcode;
}
