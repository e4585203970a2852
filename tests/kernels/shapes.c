/* Shapes, strides and alignments: every element is read once, and no other. */
#include <stdlib.h>
#include <string.h>

#include "kernels/job.h"
#include "tests/kernels/cmocka.h"
#include "tests/kernels/operand.h"
#include "tests/kernels/reference.h"
#include "tests/kernels/suites.h"

static void scan_and_free(operand *operands, unsigned count)
{
    assert_scans_agree(operands, count);
    for (unsigned index = 0; index < count; index++)
        operand_free(&operands[index]);
}

static void every_alignment_of_both_ends(void **state)
{
    (void)state;
    const uint64_t vector_counts[] = {0, NT_TILE_VECTORS - 1};
    seed_random(2);
    FOR_EACH_FORMAT(format)
    {
        unsigned per_vector = NT_VECTOR_BYTES / nt_format_bytes(format);
        for (unsigned lead = 0; lead < per_vector; lead++) {
            for (unsigned length = 0; length < 2; length++) {
                operand operands[NT_CHECK_MAX_JOBS];
                for (unsigned more = 0; more < 2 * per_vector; more++) {
                    uint64_t elements = vector_counts[length] * per_vector + more + 1;
                    operands[more] = operand_new(flat_view(0, format, elements), lead, FEW_EDGES);
                }
                scan_and_free(operands, 2 * per_vector);
            }
        }
    }
}

/* Few multiprocessors make each thread loop, and many make many blocks share the scratch. */
static void random_mixes_of_jobs(void **state)
{
    (void)state;
    const unsigned sizes_of_device[] = {1, 3, 132};
    unsigned multiprocessors = device.multiprocessors;
    seed_random(3);
    for (unsigned launch = 0; launch < 3 * NT_CHECK_MAX_JOBS; launch++) {
        operand operands[NT_CHECK_MAX_JOBS];
        unsigned count = launch / 3 + 1;
        for (unsigned index = 0; index < count; index++) {
            nt_view view =
                random_view(random_format(), NT_CHECK_MAX_RANK, index % 8 ? 3000 : 40000);
            unsigned lead = random_below(2) ? 0 : random_below(NT_VECTOR_BYTES);
            operands[index] = operand_new(view, lead, random_below(CONTENT_COUNT));
        }
        device.multiprocessors = sizes_of_device[launch % 3];
        scan_and_free(operands, count);
    }
    device.multiprocessors = multiprocessors;
}

/* Rows long enough for tiles, more of them than there are warps, each aligned in its own way. */
static void long_rows_with_gaps(void **state)
{
    (void)state;
    unsigned multiprocessors = device.multiprocessors;
    device.multiprocessors = 1;
    seed_random(4);
    FOR_EACH_FLOAT(format)
    {
        int64_t tile = NT_TILE_VECTORS * NT_VECTOR_BYTES / nt_format_bytes(format);
        const int64_t rows_and_runs[][2] = {{41, tile + 17}, {9, 5 * tile + 20}, {2, 70 * tile}};
        operand operands[3];
        for (unsigned index = 0; index < 3; index++) {
            const int64_t *sizes = rows_and_runs[index];
            nt_view view = nt_view_of(0, format, 2, sizes, (int64_t[]){sizes[1] + 2, 1});
            operands[index] = operand_new(view, index, FEW_EDGES);
        }
        scan_and_free(operands, 3);
    }
    device.multiprocessors = multiprocessors;
}

/* The reference scans the members laid end to end, which is how the view numbers them. */
static void scan_indirect(nt_view each, unsigned count)
{
    operand members[8];
    uint64_t pointers[8];
    size_t size = span_bytes(&each);
    uint8_t *end_to_end = malloc(count * size);
    assert_non_null(end_to_end);
    for (unsigned index = 0; index < count; index++) {
        members[index] = operand_new(each, random_below(9), random_below(CONTENT_COUNT));
        pointers[index] = members[index].view.address;
        memcpy(end_to_end + index * size, members[index].bytes, size);
    }

    CUdeviceptr array = device_copy_of(pointers, count * sizeof *pointers);
    operand all = {nt_view_indirect(array, count, &each), end_to_end, array};
    scan_and_free(&all, 1);
    for (unsigned index = 0; index < count; index++)
        operand_free(&members[index]);
}

static void arrays_of_pointers(void **state)
{
    (void)state;
    seed_random(5);
    for (unsigned round = 0; round < 120; round++)
        scan_indirect(random_view(random_format(), NT_CHECK_MAX_RANK - 1, 6000), 1 + round % 8);
}

/* Reserves addresses, and maps memory only at their start and `distance` bytes on. */
static CUdeviceptr map_two_pieces(size_t distance)
{
    CUmemLocation gpu = {.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CUmemAllocationProp properties = {.type = CU_MEM_ALLOCATION_TYPE_PINNED, .location = gpu};
    CUmemAccessDesc access = {gpu, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t size;
    CUdeviceptr memory;
    DRIVER(cuMemGetAllocationGranularity, &size, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    DRIVER(cuMemAddressReserve, &memory, distance + size, 0, 0, 0);
    for (CUdeviceptr piece = memory; piece <= memory + distance; piece += distance) {
        CUmemGenericAllocationHandle handle;
        DRIVER(cuMemCreate, &handle, size, &properties, 0);
        DRIVER(cuMemMap, piece, size, 0, handle, 0);
        DRIVER(cuMemSetAccess, piece, size, &access, 1);
    }
    return memory;
}

static void offsets_past_32_bits(void **state)
{
    (void)state;
    enum {
        RUN = 5000
    };
    const int64_t stride = (1LL << 32) + 5;
    const uint64_t places[] = {0, 100, RUN - 100, RUN - 1}; /* head, tile, vector and tail */
    CUdeviceptr memory = map_two_pieces(1ULL << 32);
    DRIVER(cuMemsetD8, memory, 0, RUN);

    nt_view view = nt_view_of(memory, NT_FP8_E5M2, 2, (int64_t[]){2, RUN}, (int64_t[]){stride, 1});
    for (unsigned index = 0; index < 4; index++) {
        uint64_t bad = stride + places[index];
        DRIVER(cuMemsetD8, memory + stride, 0, RUN);
        DRIVER(cuMemsetD8, memory + bad, POISON, 1);
        device_run(&(nt_check_job){.view = view}, 1);

        nt_stats expected = {.elements = 2ULL * RUN, .non_finite[NT_NAN] = 1, .zeros = 2 * RUN - 1};
        expected.first_bad = expected.last_bad = bad;
        assert_same_stats(&view, &device.results[0].stats, &expected);
    }
}

static void the_scratch_is_left_ready(void **state)
{
    (void)state;
    operand operands[NT_CHECK_MAX_JOBS];
    seed_random(6);
    for (unsigned index = 0; index < NT_CHECK_MAX_JOBS; index++)
        operands[index] = operand_new(flat_view(0, NT_FP64, 9000), 1, FEW_EDGES);
    assert_scans_agree(operands, NT_CHECK_MAX_JOBS);
    scan_and_free(operands, NT_CHECK_MAX_JOBS);

    static const nt_job_totals zeros[NT_CHECK_MAX_JOBS];
    nt_job_totals totals[NT_CHECK_MAX_JOBS];
    DRIVER(cuMemcpyDtoH, totals, device.scratch, sizeof totals);
    assert_memory_equal(totals, zeros, sizeof totals);
}

int test_shapes(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_alignment_of_both_ends), cmocka_unit_test(random_mixes_of_jobs),
        cmocka_unit_test(long_rows_with_gaps),          cmocka_unit_test(arrays_of_pointers),
        cmocka_unit_test(offsets_past_32_bits),         cmocka_unit_test(the_scratch_is_left_ready),
    };
    return cmocka_run_group_tests_name("shapes", tests, NULL, NULL);
}
