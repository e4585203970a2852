/* What each modifier of a mnemonic means. */
#include <fenv.h>

#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/decode.h"

typedef struct {
    const char *name;
    state_space space;
    instruction_mode mode;
    unsigned flags, holds_for, vector_length;
    bool rounds;
    int rounding;
} modifier;

#define ROUNDS(direction) .rounds = true, .rounding = (direction)

static const modifier modifiers[] = {
    {"global", .space = SPACE_GLOBAL},
    {"param", .space = SPACE_PARAM},
    {"param::entry", .space = SPACE_PARAM},
    {"param::func", .space = SPACE_PARAM},
    {"shared", .space = SPACE_SHARED},
    {"shared::cta", .space = SPACE_SHARED},
    {"local", .space = SPACE_LOCAL},
    {"const", .space = SPACE_CONST},

    {"v2", .vector_length = 2},
    {"v4", .vector_length = 4},
    {"v8", .vector_length = 8},
    {"x1", .vector_length = 1},
    {"x2", .vector_length = 2},
    {"x4", .vector_length = 4},

    {"rn", ROUNDS(FE_TONEAREST)},
    {"rz", ROUNDS(FE_TOWARDZERO)},
    {"rm", ROUNDS(FE_DOWNWARD)},
    {"rp", ROUNDS(FE_UPWARD)},
    {"rni", ROUNDS(FE_TONEAREST), .flags = FLAG_INTEGRAL},
    {"rzi", ROUNDS(FE_TOWARDZERO), .flags = FLAG_INTEGRAL},
    {"rmi", ROUNDS(FE_DOWNWARD), .flags = FLAG_INTEGRAL},
    {"rpi", ROUNDS(FE_UPWARD), .flags = FLAG_INTEGRAL},
    {"rna", .flags = FLAG_TIES_AWAY},

    {"eq", .holds_for = IS_EQUAL},
    {"ne", .holds_for = IS_LESS | IS_GREATER},
    {"lt", .holds_for = IS_LESS},
    {"le", .holds_for = IS_LESS | IS_EQUAL},
    {"gt", .holds_for = IS_GREATER},
    {"ge", .holds_for = IS_GREATER | IS_EQUAL},
    {"lo", .holds_for = IS_LESS, .mode = MODE_LO},
    {"ls", .holds_for = IS_LESS | IS_EQUAL},
    {"hi", .holds_for = IS_GREATER, .mode = MODE_HI},
    {"hs", .holds_for = IS_GREATER | IS_EQUAL},
    {"equ", .holds_for = IS_UNORDERED | IS_EQUAL},
    {"neu", .holds_for = IS_UNORDERED | IS_LESS | IS_GREATER},
    {"ltu", .holds_for = IS_UNORDERED | IS_LESS},
    {"leu", .holds_for = IS_UNORDERED | IS_LESS | IS_EQUAL},
    {"gtu", .holds_for = IS_UNORDERED | IS_GREATER},
    {"geu", .holds_for = IS_UNORDERED | IS_GREATER | IS_EQUAL},
    {"num", .holds_for = IS_LESS | IS_EQUAL | IS_GREATER},
    {"nan", .holds_for = IS_UNORDERED},

    {"finite", .holds_for = IS_NORMAL | IS_SUBNORMAL},
    {"infinite", .holds_for = IS_INFINITE},
    {"number", .holds_for = IS_NORMAL | IS_SUBNORMAL | IS_INFINITE},
    {"notanumber", .holds_for = IS_NAN},
    {"normal", .holds_for = IS_NORMAL},
    {"subnormal", .holds_for = IS_SUBNORMAL},

    {"wide", .mode = MODE_WIDE},
    {"to", .mode = MODE_TO},
    {"and", .mode = MODE_AND},
    {"or", .mode = MODE_OR},
    {"xor", .mode = MODE_XOR},
    {"add", .mode = MODE_ADD},
    {"min", .mode = MODE_MIN},
    {"max", .mode = MODE_MAX},
    {"inc", .mode = MODE_INC},
    {"dec", .mode = MODE_DEC},
    {"exch", .mode = MODE_EXCH},
    {"cas", .mode = MODE_CAS},
    {"popc", .mode = MODE_POPC},
    {"up", .mode = MODE_UP},
    {"down", .mode = MODE_DOWN},
    {"bfly", .mode = MODE_BFLY},
    {"idx", .mode = MODE_IDX},
    {"all", .mode = MODE_VOTE_ALL},
    {"any", .mode = MODE_VOTE_ANY},
    {"uni", .mode = MODE_UNI},
    {"ballot", .mode = MODE_BALLOT},
    {"l", .mode = MODE_LEFT},
    {"r", .mode = MODE_RIGHT},
    {"warp", .mode = MODE_WARP},
    {"arrive", .mode = MODE_ARRIVE},
    {"commit_group", .mode = MODE_WAIT},
    {"wait_group", .mode = MODE_WAIT},
    {"wait_all", .mode = MODE_WAIT},

    {"ftz", .flags = FLAG_FTZ},
    {"sat", .flags = FLAG_SAT},
    {"relu", .flags = FLAG_RELU},
    {"satfinite", .flags = FLAG_SATFINITE},
    {"NaN", .flags = FLAG_KEEP_NAN},
    {"abs", .flags = FLAG_ABS},
    {"xorsign", .flags = FLAG_XORSIGN},
    {"cc", .flags = FLAG_CARRY_OUT},
    {"wrap", .flags = FLAG_WRAP},
    {"shiftamt", .flags = FLAG_SHIFT_AMOUNT},
    {"trans", .flags = FLAG_TRANSPOSE},
    {"volatile", .flags = FLAG_COHERENT},
    {"relaxed", .flags = FLAG_COHERENT},
    {"acquire", .flags = FLAG_COHERENT},
    {"cg", .flags = FLAG_COHERENT},
    {"cv", .flags = FLAG_COHERENT},
    {"L2::cache_hint", .flags = FLAG_CACHE_HINT},
};

/* These change nothing here: memory is sequentially consistent and has no caches, approximations
 * are exact, and the operands tell a matrix's shape. */
static const char *const without_effect[] = {
    "sync",
    "aligned",
    "approx",
    "full",
    "noftz",
    "clamp",
    "red",
    "async",
    "nc",
    "ca",
    "cs",
    "lu",
    "wb",
    "wt",
    "weak",
    "mmio",
    "release",
    "acq_rel",
    "sc",
    "cta",
    "gl",
    "gpu",
    "sys",
    "row",
    "col",
    "m8n8",
    "m16n8k4",
    "m16n8k8",
    "m16n8k16",
    "m16n8k32",
    "L1",
    "L2",
    "fractional",
    "proxy",
    "alias",
    "wait",
    "launch_dependents",
};

static bool has_no_effect(token name)
{
    for (size_t i = 0; i < COUNT_OF(without_effect); i++)
        if (token_is(name, without_effect[i]))
            return true;
    return strncmp(name.text, "L1::", 4) == 0 || strncmp(name.text, "L2::", 4) == 0;
}

static void apply_modifier(const modifier *meaning, instruction *in)
{
    in->flags |= meaning->flags;
    in->holds_for |= meaning->holds_for;
    if (meaning->space)
        in->space = meaning->space;
    if (meaning->mode)
        in->mode = meaning->mode;
    if (meaning->vector_length)
        in->vector_length = meaning->vector_length;
    if (meaning->rounds)
        in->rounding = meaning->rounding;
}

static void apply_type(const data_type *type, instruction *in)
{
    if (in->type == &no_type)
        in->type = type;
    else if (in->source_type == &no_type)
        in->source_type = type;
    else if (in->third_type == &no_type)
        in->third_type = type;
}

static bool decode_modifier(token name, instruction *in)
{
    const data_type *type = find_type(name);

    if (type) {
        apply_type(type, in);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        if (token_is(name, modifiers[i].name)) {
            apply_modifier(&modifiers[i], in);
            return true;
        }
    }
    return has_no_effect(name);
}

bool decode_modifiers(token names, instruction *in)
{
    while (names.length > 0)
        if (!decode_modifier(token_split(&names), in))
            return false;
    return true;
}
