/* Loads, stores, copies and fences. */
#include <stdatomic.h>

#include "tests/sim/ptx/access.h"
#include "tests/sim/ptx/instructions/lanes.h"

HANDLER(load)
{
    const data_type type = *in->type;
    uint8_t *pointers[WARP_SIZE];

    locate_lanes(w, lanes, operand_row(w, in, in->vector_length), in->offsets[0],
                 access_of(in, ACCESS_READ), pointers);
    for (unsigned i = 0; i < in->vector_length; i++) {
        uint64_t *results = operand_row(w, in, i);
        unsigned offset = i * type.bits / 8;

        FOR_EACH_LANE(lane, lanes)
            results[lane] = extend(&type, load_bits(pointers[lane] + offset, type.bits));
    }
    w->block->polls += (in->flags & FLAG_COHERENT) != 0;
}

/* A named parameter of the kernel is the same for every lane. */
HANDLER(load_parameter)
{
    uint64_t address = operand_row(w, in, in->vector_length)[0] + in->offsets[0];

    if (address < PARAM_WINDOW) {
        load(w, in, lanes);
        return;
    }
    const uint8_t *from = locate(w, __builtin_ctz(lanes), address, access_of(in, ACCESS_READ));
    for (unsigned i = 0; i < in->vector_length; i++, from += in->type->bits / 8) {
        uint64_t value = extend(in->type, load_bits(from, in->type->bits));
        row values;

        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            values[lane] = value;
        write_lanes(w, in->operands[i], values, lanes);
    }
}

HANDLER(store)
{
    unsigned bits = in->type->bits;
    uint8_t *pointers[WARP_SIZE];

    locate_lanes(w, lanes, operand_row(w, in, 0), in->offsets[0], access_of(in, ACCESS_WRITE),
                 pointers);
    for (unsigned i = 0; i < in->vector_length; i++) {
        const uint64_t *values = operand_row(w, in, 1 + i);
        unsigned offset = i * bits / 8;

        FOR_EACH_LANE(lane, lanes)
            store_bits(pointers[lane] + offset, bits, values[lane]);
    }
}

/* The optional last operand of `cp.async` is a count of bytes, or a predicate that means none. */
static uint32_t bytes_to_read(const warp *w, const instruction *in, unsigned lane, uint32_t size)
{
    uint32_t given = (uint32_t)operand_row(w, in, 3)[lane];

    if (in->operand_count < 4)
        return size;
    if (in->operands[3].is_predicate)
        return (given & 1) != in->operands[3].negated ? 0 : size;
    return given < size ? given : size;
}

/* The copy is done at once, and what is not read is filled with zeros. */
HANDLER(copy_to_shared)
{
    FOR_EACH_LANE(lane, lanes) {
        uint32_t size = (uint32_t)operand_row(w, in, 2)[lane];
        uint32_t read = bytes_to_read(w, in, lane, size);
        uint8_t *to = locate(w, lane, operand_row(w, in, 0)[lane] + in->offsets[0],
                             (memory_access){SPACE_SHARED, size, size, ACCESS_WRITE});

        memset(to, 0, size);
        if (read == 0)
            continue;
        const uint8_t *from = locate(w, lane, operand_row(w, in, 1)[lane] + in->offsets[1],
                                     (memory_access){SPACE_GLOBAL, read, size, ACCESS_READ});
        memcpy(to, from, read);
    }
}

/* Threads of the host may be reading mapped memory. */
HANDLER(fence)
{
    atomic_thread_fence(memory_order_seq_cst);
    w->block->polls++;
}

HANDLER(do_nothing)
{
}

static bool names_parameter(const instruction *in)
{
    return in->space == SPACE_PARAM && in->operands[in->vector_length].bank == BANK_CONSTANTS &&
           has_whole_bytes(in);
}

const form memory_forms[] = {
    {"ld", KIND_ANY, .run = load_parameter, .fits = names_parameter},
    {"ld", KIND_ANY, .run = load, .flags = FLAG_COHERENT, .fits = has_whole_bytes},
    {"ldu", KIND_ANY, .run = load, .fits = has_whole_bytes},
    {"st", KIND_ANY, .run = store, .flags = FLAG_COHERENT, .fits = has_whole_bytes},
    {"cp", KIND_NONE, .run = copy_to_shared, .flags = FLAG_COHERENT},
    {"cp", KIND_NONE, .run = do_nothing, .mode = MODE_WAIT},
    {"membar", KIND_NONE, .run = fence},
    {"fence", KIND_NONE, .run = fence, .flags = FLAG_COHERENT},
    {"prefetch", KIND_NONE, .run = do_nothing},
    {"prefetchu", KIND_NONE, .run = do_nothing},
    {"createpolicy", KIND_INTEGER, .run = do_nothing},
    {"griddepcontrol", KIND_NONE, .run = do_nothing},
    {0},
};
