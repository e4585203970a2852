/* Tensor-core instructions, whose matrices are spread over the registers of a whole warp.
 *
 * A register holds a tile of 8 rows: each row lies in 4 neighbouring lanes, 32 bits in each. */
#include "tests/sim/ptx/access.h"
#include "tests/sim/ptx/instructions/lanes.h"

enum {
    TILE_ROWS = 8,
    LANES_PER_ROW = 4,
    ROW_BYTES = 16,
    M = 16,
    N = 8,
    MAX_K = 32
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

static double element_value(const data_type *type, uint64_t bits)
{
    if (type->kind == KIND_INTEGER)
        return (double)(int64_t)extend(type, bits);
    return float_decode(type, bits, 0);
}

static uint64_t element_bits(const data_type *type, double value)
{
    return type->kind == KIND_INTEGER ? (uint64_t)(int64_t)value : float_encode(type, value, 0);
}

/* Spreads a tile over 8 rows of a factor, as its `step`th group of columns. */
static void read_tile(const uint64_t *tile, const data_type *type, unsigned step,
                      double (*rows)[MAX_K])
{
    unsigned per_lane = 32 / type->bits;

    for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
        unsigned column = (step * LANES_PER_ROW + lane % LANES_PER_ROW) * per_lane;

        for (unsigned i = 0; i < per_lane; i++)
            rows[lane / LANES_PER_ROW][column + i] =
                element_value(type, tile[lane] >> i * type->bits);
    }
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

/* D = A x B + C, with A of 16 x K and B of K x 8. The operands are D, A, B and C. */
HANDLER(multiply_matrices)
{
    unsigned steps = step_count(in);
    unsigned depth = steps * LANES_PER_ROW * 32 / in->source_type->bits;
    unsigned first_a = sum_registers(in);
    unsigned first_b = first_a + 2 * steps;
    unsigned first_c = first_b + steps;
    unsigned per_register = 4 / sum_registers(in);
    double a[M][MAX_K] = {0};
    double b_transposed[N][MAX_K] = {0};
    row results[4] = {0};

    if (!warp_gather(w, ALL_LANES))
        return;
    for (unsigned step = 0; step < steps; step++) {
        read_tile(operand_row(w, in, first_a + 2 * step), in->source_type, step, a);
        read_tile(operand_row(w, in, first_a + 2 * step + 1), in->source_type, step, a + TILE_ROWS);
        read_tile(operand_row(w, in, first_b + step), in->third_type, step, b_transposed);
    }
    for (unsigned i = 0; i < 4; i++) {
        const uint64_t *addends = operand_row(w, in, first_c + i / per_register);
        unsigned shift = i % per_register * in->type->bits;

        for (unsigned lane = 0; lane < WARP_SIZE; lane++) {
            const double *left = a[lane / LANES_PER_ROW + i / 2 * TILE_ROWS];
            const double *right = b_transposed[lane % LANES_PER_ROW * 2 + i % 2];
            double total = element_value(in->type, addends[lane] >> shift);

            for (unsigned k = 0; k < depth; k++)
                total += left[k] * right[k];
            results[i / per_register][lane] |= element_bits(in->type, total) << shift;
        }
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
