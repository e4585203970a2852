/* Tensor-core instructions, whose matrices are spread over the registers of a whole warp.
 *
 * A register holds a tile of 8 rows: each row lies in 4 neighbouring lanes, 32 bits in each. */
#include "tests/sim/ptx/access.h"
#include "tests/sim/ptx/instructions/lanes.h"

enum {
    TILE_ROWS = 8,
    LANES_PER_ROW = 4,
    ROW_BYTES = 16,
};

/* Of a tile of 16-bit elements. */
static void transpose_tile(uint64_t *tile)
{
    row original;

    memcpy(original, tile, sizeof original);
    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        unsigned column = lane / LANES_PER_ROW;
        unsigned source = lane % LANES_PER_ROW * 2 * LANES_PER_ROW + column / 2;
        unsigned shift = column % 2 * 16;

        tile[lane] = (original[source] >> shift & 0xffff) |
                     (original[source + LANES_PER_ROW] >> shift & 0xffff) << 16;
    }
}

/* Lane 8t + r gives the address of row r of tile t. */
static void locate_rows(warp *w, const instruction *in, unsigned address_operand,
                        unsigned direction, uint8_t *rows[WARP_SIZE])
{
    locate_lanes(w, (lane_mask)low_bits(in->vector_length * TILE_ROWS),
                 operand_row(w, in, address_operand), in->offsets[0],
                 (memory_access){in->space, ROW_BYTES, ROW_BYTES, direction}, rows);
}

static uint8_t *word_of_lane(uint8_t *const *rows, unsigned tile, unsigned lane)
{
    return rows[tile * TILE_ROWS + lane / LANES_PER_ROW] + lane % LANES_PER_ROW * sizeof(uint32_t);
}

HANDLER(load_tiles)
{
    uint8_t *rows[WARP_SIZE];

    if (!warp_gather(w, ALL_LANES))
        return;
    locate_rows(w, in, in->vector_length, ACCESS_READ, rows);
    for (unsigned i = 0; i < in->vector_length; i++) {
        row tile;

        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            tile[lane] = load_bits(word_of_lane(rows, i, lane), 32);
        if (in->flags & FLAG_TRANSPOSE)
            transpose_tile(tile);
        write_lanes(w, in->operands[i], tile, lanes);
    }
}

HANDLER(store_tiles)
{
    uint8_t *rows[WARP_SIZE];

    if (!warp_gather(w, ALL_LANES))
        return;
    locate_rows(w, in, 0, ACCESS_WRITE, rows);
    for (unsigned i = 0; i < in->vector_length; i++) {
        row tile;

        memcpy(tile, operand_row(w, in, 1 + i), sizeof tile);
        if (in->flags & FLAG_TRANSPOSE)
            transpose_tile(tile);
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            store_bits(word_of_lane(rows, i, lane), 32, tile[lane]);
    }
}

HANDLER(move_transposed)
{
    row tile;

    if (!warp_gather(w, ALL_LANES))
        return;
    memcpy(tile, operand_row(w, in, 1), sizeof tile);
    transpose_tile(tile);
    write_lanes(w, in->operands[0], tile, lanes);
}

/* Reads the element that starts at bit `shift` of each lane's register. */
static void read_elements(const uint64_t *tile, const data_type *type, uint64_t shift,
                          double values[restrict WARP_SIZE])
{
    if (type->kind == KIND_INTEGER)
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            values[lane] = (double)(int64_t)extend(type, tile[lane] >> shift);
    else
        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            values[lane] = widen(type, tile[lane] >> shift);
}

static uint64_t element_bits(const data_type *type, double value)
{
    return type->kind == KIND_INTEGER ? (uint64_t)(int64_t)value : float_encode(type, value, 0);
}

/* A lane has 4 elements of the sum: in 4 registers, or in pairs in 2. */
static unsigned sum_registers(const instruction *in)
{
    return in->type->bits / 8;
}

/* Each step along K takes two tiles of A and one of B. */
static unsigned step_count(const instruction *in)
{
    return (in->operand_count - 2 * sum_registers(in)) / 3;
}

/* Of one lane's elements of the sum, 0 and 1 are neighbours in the upper tile, and 2 and 3 in the
 * lower. */
typedef double sum_fragments[4][WARP_SIZE];

/* Multiplies one element from each lane of a tile of A by one from each lane of a tile of B. A tile
 * of B holds its columns as rows, so both have the same 4 positions along K. */
static void accumulate(double *restrict even, double *restrict odd, const double *a,
                       const double *b)
{
    for (unsigned k = 0; k < LANES_PER_ROW; k++) {
        for (unsigned r = 0; r < TILE_ROWS; r++) {
            for (unsigned pair = 0; pair < LANES_PER_ROW; pair++) {
                double left = a[r * LANES_PER_ROW + k];

                even[r * LANES_PER_ROW + pair] += left * b[2 * pair * LANES_PER_ROW + k];
                odd[r * LANES_PER_ROW + pair] += left * b[(2 * pair + 1) * LANES_PER_ROW + k];
            }
        }
    }
}

static void multiply_step(const warp *w, const instruction *in, unsigned step, sum_fragments sums)
{
    unsigned first_a = sum_registers(in) + 2 * step;
    const uint64_t *b_tile = operand_row(w, in, sum_registers(in) + 2 * step_count(in) + step);
    double a[WARP_SIZE];
    double b[WARP_SIZE];

    for (unsigned shift = 0; shift < 32; shift += in->source_type->bits) {
        read_elements(b_tile, in->third_type, shift, b);
        for (size_t tile = 0; tile < 2; tile++) {
            read_elements(operand_row(w, in, first_a + tile), in->source_type, shift, a);
            accumulate(sums[2 * tile], sums[2 * tile + 1], a, b);
        }
    }
}

/* D = A x B + C, with A of 16 x K and B of K x 8. The operands are D, A, B and C. */
HANDLER(multiply_matrices)
{
    const data_type *type = in->type;
    unsigned first_c = in->operand_count - sum_registers(in);
    unsigned per_register = 32 / type->bits;
    sum_fragments sums;
    row results[4] = {0};

    if (!warp_gather(w, ALL_LANES))
        return;
    for (unsigned i = 0; i < 4; i++)
        read_elements(operand_row(w, in, first_c + i / per_register), type,
                      (uint64_t)(i % per_register) * type->bits, sums[i]);
    for (unsigned step = 0; step < step_count(in); step++)
        multiply_step(w, in, step, sums);

    for (unsigned i = 0; i < 4; i++) {
        uint64_t *result = results[i / per_register];
        unsigned shift = i % per_register * type->bits;

        for (unsigned lane = 0; lane < WARP_SIZE; lane++)
            result[lane] |= element_bits(type, sums[i][lane]) << shift;
    }
    for (unsigned i = 0; i < sum_registers(in); i++)
        write_lanes(w, in->operands[i], results[i], lanes);
}

static bool has_known_shape(const instruction *in)
{
    unsigned factor_bits = in->source_type->bits;
    unsigned steps = step_count(in);

    return (in->type->bits == 16 || in->type->bits == 32) && factor_bits >= 8 &&
           factor_bits <= 32 && in->third_type->bits == factor_bits && !in->source_type->element &&
           !in->third_type->element && (steps == 1 || steps == 2) &&
           in->operand_count == 2 * sum_registers(in) + 3 * steps;
}

static bool moves_16_bit_tiles(const instruction *in)
{
    return in->type->bits == 16 && in->vector_length <= WARP_SIZE / TILE_ROWS;
}

const form matrix_forms[] = {
    {"ldmatrix", KIND_INTEGER, load_tiles, MODE_NONE, FLAG_TRANSPOSE, moves_16_bit_tiles},
    {"stmatrix", KIND_INTEGER, store_tiles, MODE_NONE, FLAG_TRANSPOSE, moves_16_bit_tiles},
    {"movmatrix", KIND_INTEGER, move_transposed, MODE_NONE, FLAG_TRANSPOSE, moves_16_bit_tiles},
    {"mma", KIND_INTEGER | KIND_FLOAT, .run = multiply_matrices, .fits = has_known_shape},
    {0},
};
