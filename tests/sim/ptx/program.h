/* A kernel as the parser leaves it and the scheduler runs it. */
#ifndef SIM_PTX_PROGRAM_H
#define SIM_PTX_PROGRAM_H

#include "tests/sim/ptx/floats.h"
#include "tests/sim/ptx/ptx.h"

enum {
    WARP_SIZE = 32,
    MAX_OPERANDS = 16
};

/* A register or a constant, for every lane of a warp. */
typedef uint64_t row[WARP_SIZE];
typedef uint32_t lane_mask;

#define ALL_LANES UINT32_MAX

typedef enum {
    SPACE_GENERIC,
    SPACE_GLOBAL,
    SPACE_CONST,
    SPACE_SHARED,
    SPACE_LOCAL,
    SPACE_PARAM,
} state_space;

/* Where the other spaces lie among generic addresses: above any that the host can map. Global and
 * constant addresses are generic already, and so are those of a kernel's parameters. */
#define WINDOW_BYTES  (1ULL << 32)
#define SHARED_WINDOW (1ULL << 60)
#define LOCAL_WINDOW  (SHARED_WINDOW + WINDOW_BYTES)
#define PARAM_WINDOW  (LOCAL_WINDOW + WINDOW_BYTES)

/* The modifier that says which variant of an instruction is meant. */
typedef enum {
    MODE_NONE,
    MODE_ANY, /* in a table of forms */
    MODE_LO,
    MODE_HI,
    MODE_WIDE,
    MODE_AND,
    MODE_OR,
    MODE_XOR,
    MODE_ADD,
    MODE_MIN,
    MODE_MAX,
    MODE_INC,
    MODE_DEC,
    MODE_EXCH,
    MODE_CAS,
    MODE_POPC,
    MODE_UP,
    MODE_DOWN,
    MODE_BFLY,
    MODE_IDX,
    MODE_VOTE_ALL,
    MODE_VOTE_ANY,
    MODE_UNI,
    MODE_BALLOT,
    MODE_LEFT,
    MODE_RIGHT,
    MODE_TO,
    MODE_WARP,
    MODE_ARRIVE,
    MODE_WAIT,
} instruction_mode;

/* Modifiers that combine. They follow on from those in floats.h. */
enum {
    FLAG_INTEGRAL = 1 << 5, /* round to a whole number */
    FLAG_KEEP_NAN = 1 << 6,
    FLAG_ABS = 1 << 7,
    FLAG_XORSIGN = 1 << 8,
    FLAG_CARRY_OUT = 1 << 9,
    FLAG_WRAP = 1 << 10,
    FLAG_SHIFT_AMOUNT = 1 << 11,
    FLAG_TRANSPOSE = 1 << 12,
    FLAG_COHERENT = 1 << 13, /* a load that may see what another block has just stored */
    FLAG_CACHE_HINT = 1 << 14,
};

/* A comparison holds for a set of these outcomes, and a `testp` for a set of these classes. */
enum {
    IS_LESS = 1,
    IS_EQUAL = 2,
    IS_GREATER = 4,
    IS_UNORDERED = 8
};
enum {
    IS_NORMAL = 1,
    IS_SUBNORMAL = 2,
    IS_INFINITE = 4,
    IS_NAN = 8
};

typedef enum {
    BANK_CONSTANTS,
    BANK_REGISTERS,
    BANK_COUNT
} row_bank;

/* All zeros is the constant 0, which is what an absent operand reads as. */
typedef struct {
    uint32_t index : 29;
    uint32_t bank : 1;
    uint32_t is_predicate : 1;
    uint32_t negated : 1;
} operand;

/* The first registers of every kernel. The special registers follow, and then its own. */
enum {
    REGISTER_SINK,
    REGISTER_CARRY,
    FIRST_SPECIAL_REGISTER
};

typedef struct warp warp;
typedef struct instruction instruction;

/* Runs an instruction for some lanes of a warp; never for none. */
typedef void handler(warp *w, const instruction *in, lane_mask lanes);

struct instruction {
    handler *run;
    operand guard; /* if is_predicate */
    unsigned flags;
    const data_type *type, *source_type, *third_type; /* in the order written */
    operand operands[MAX_OPERANDS];                   /* vectors are spelt out */
    operand second_result;                            /* after a `|` */
    uint32_t target;                                  /* of a branch */
    int64_t offsets[2];                               /* of the addresses, in the order written */
    uint8_t operand_count, vector_length;
    uint8_t mode, space, holds_for;
    bool unpacks;     /* the first operand is in braces */
    bool reads_clock; /* a source is %clock or the like */
    int rounding;     /* as <fenv.h> has it, if run_rounded is set */
    handler *run_rounded;
    const char *text;
};

struct ptx_kernel {
    token name;
    const ptx_memory *memory;
    ptx_signature signature;
    const instruction *code;
    row *constants;
    uint32_t register_count, local_bytes;
    uint32_t dynamic_shared_start;
    uint64_t specials_used; /* a bit for each special register */
};

#endif
