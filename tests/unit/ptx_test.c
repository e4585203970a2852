/* The PTX interpreter's threads, memory and failures. */
#include <string.h>

#include "tests/unit/ptx_rig.h"

TEST(lanes_that_loop_unevenly_meet_again)
{
    expect_success((test_kernel){.threads = 40,
                                 .body = "mov.u32 %r1, 0; mov.u32 %r2, 0;"
                                         "again: setp.ge.u32 %p0, %r1, %thread; @%p0 bra after;"
                                         "add.u32 %r1, %r1, 1; add.u32 %r2, %r2, %r1; bra again;"
                                         "after: activemask.b32 %r3; mov.b64 %out, {%r2, %r3};"});
    for (uint64_t i = 0; i < 40; i++)
        assert_int_equal(buffer[i], (i < 32 ? 0xffffffffULL : 0xff) << 32 | i * (i + 1) / 2);
}

TEST(labels_and_registers_belong_to_their_block)
{
    expect_success((test_kernel){.body =
                                     "{ .reg .b64 %out; bra skip; trap; skip: mov.b64 %out, 9; }"
                                     "{ bra skip; trap; skip: add.u64 %out, %out, 1; }"});
    assert_int_equal(buffer[0], 1);
}

TEST(an_indexed_branch_parts_lanes)
{
    expect_success((test_kernel){.threads = 4,
                                 .body = "table: .branchtargets second, first, second;"
                                         "setp.lt.u32 %p0, %thread, 3; @%p0 brx.idx %thread, table;"
                                         "bra done;"
                                         "first: mov.u64 %out, 1; bra done;"
                                         "second: mov.u64 %out, 2;"});
    assert_memory_equal(buffer, ((uint64_t[]){2, 1, 2, 0}), 4 * sizeof *buffer);
}

TEST(a_barrier_orders_shared_memory_and_ignores_ended_threads)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        expect_success((test_kernel){
            .threads = 128,
            .seed = seed,
            .body = ".shared .u32 tile[100]; setp.ge.u32 %p0, %thread, 100; @%p0 exit;"
                    "mad.lo.u32 %r1, %thread, 4, tile; st.shared.u32 [%r1], %thread; bar.sync 0;"
                    "mad.lo.u32 %r1, %thread, -4, tile; ld.shared.u32 %out, [%r1+396];"});
        for (int i = 0; i < 100; i++)
            assert_int_equal(buffer[i], 99 - i);
    }
}

TEST(a_barrier_reduces_over_the_block)
{
    expect_success((test_kernel){.threads = 70,
                                 .body = "setp.ge.u32 %p0, %thread, 67;"
                                         "bar.red.popc.u32 %r1, 0, !%p0;"
                                         "bar.red.or.pred %p1, 0, %p0; @%p1 add.u32 %r1, %r1, 100;"
                                         "bar.red.and.pred %p1, 0, %p0; @%p1 trap;"
                                         "cvt.u64.u32 %out, %r1;"});
    for (int i = 0; i < 70; i++)
        assert_int_equal(buffer[i], 167);
}

TEST(a_counted_barrier_joins_a_producer_to_a_consumer)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        expect_success((test_kernel){
            .threads = 64,
            .seed = seed,
            .body = ".shared .u64 gift; setp.lt.u32 %p0, %thread, 32; @%p0 bra consume;"
                    "st.shared.u64 [gift], 7; bar.arrive 1, 64; bra done;"
                    "consume: bar.sync 1, 64; ld.shared.u64 %out, [gift];"});
        assert_int_equal(buffer[0], 7);
    }
}

TEST(shuffles_keep_to_their_segments)
{
    expect_success((test_kernel){.threads = 32,
                                 .body = "shfl.sync.up.b32 %r1|%p0, %thread, 2, 0x1800, -1;"
                                         "shfl.sync.down.b32 %r2, %thread, 2, 0x181f, -1;"
                                         "shfl.sync.bfly.b32 %r3, %thread, 5, 31, -1;"
                                         "shfl.sync.idx.b32 %r4, %thread, 3, 0x181f, -1;"
                                         "@!%p0 mov.u32 %r1, 99;"
                                         "mov.b64 %out, {%r1, %r2, %r3, %r4};"});
    for (int i = 0; i < 32; i++) {
        uint16_t expected[] = {i % 8 >= 2 ? i - 2 : 99, i % 8 < 6 ? i + 2 : i, i ^ 5,
                               i / 8 * 8 + 3};

        assert_memory_equal(&buffer[i], expected, sizeof expected);
    }
}

TEST(a_collective_waits_for_lanes_further_down_the_text)
{
    expect_success((test_kernel){.threads = 32,
                                 .body =
                                     "mov.u32 %r1, 1; setp.lt.u32 %p0, %thread, 4; @%p0 bra far;"
                                     "back: redux.sync.add.u32 %r2, %r1, -1;"
                                     "vote.sync.ballot.b32 %r3, %p0, -1;"
                                     "match.any.sync.b32 %r4, %r1, -1; popc.b32 %r4, %r4;"
                                     "mov.b64 %out, {%r2, %r3, %r4, 0}; bra done;"
                                     "far: mov.u32 %r1, 10; bra back;"});
    for (uint64_t i = 0; i < 32; i++)
        assert_int_equal(buffer[i], (i < 4 ? 4ULL : 28) << 32 | 0xf << 16 | 68);
}

TEST(lanes_of_one_warp_can_share_a_lock)
{
    expect_success(
        (test_kernel){.threads = 3,
                      .body = "retry: atom.cas.b32 %r1, [%base+800], 0, 1; setp.ne.u32 %p0, %r1, 0;"
                              "@%p0 bra retry; ld.u64 %d1, [%base+808]; add.u64 %d1, %d1, 1;"
                              "st.u64 [%base+808], %d1; st.release.gpu.u32 [%base+800], 0;"});
    assert_int_equal(buffer[101], 3);
}

TEST(a_block_can_wait_for_the_one_before_it)
{
    expect_success((test_kernel){
        .blocks = 20,
        .body = "mov.u64 %out, 1; setp.eq.u32 %p0, %block, 0; @%p0 bra done;"
                "mad.wide.u32 %d1, %block, 8, %base;"
                "poll: ld.acquire.gpu.u64 %out, [%d1+-8]; setp.eq.u64 %p0, %out, 0; @%p0 bra poll;"
                "add.u64 %out, %out, 1;"});
    assert_int_equal(buffer[19], 20);
}

TEST(the_seed_orders_the_blocks)
{
    test_kernel take_ticket = {.blocks = 50, .body = "atom.add.u64 %out, [%base+800], 1;"};
    uint64_t first_order[50];

    expect_success(take_ticket);
    memcpy(first_order, buffer, sizeof first_order);
    expect_success(take_ticket);
    assert_memory_equal(buffer, first_order, sizeof first_order);

    take_ticket.seed = 1;
    expect_success(take_ticket);
    assert_memory_not_equal(buffer, first_order, sizeof first_order);
    assert_int_equal(buffer[100], 50);
}

TEST(shared_memory_starts_as_nan_and_its_dynamic_part_comes_last)
{
    expect_success((test_kernel){.declarations = ".extern .shared .align 16 .b8 rest[];",
                                 .dynamic_shared_bytes = 8,
                                 .body = "mov.u32 %r1, rest; .shared .b8 first[20];"
                                         "ld.shared.u32 %r2, [rest+4]; mov.b64 %out, {%r1, %r2};"});
    assert_int_equal(buffer[0], 0xffffffff00000020);
}

TEST(a_call_reaches_local_memory_by_a_generic_address)
{
    expect_success((test_kernel){
        .threads = 32,
        .declarations = ".func (.param .b64 result) twice(.param .b64 pointer) {"
                        "  .reg .b64 %d<2>; ld.param.b64 %d0, [pointer]; ld.u64 %d1, [%d0];"
                        "  add.u64 %d1, %d1, %d1; st.param.b64 [result], %d1; ret; trap; }",
        .body = ".local .b64 own; cvt.u64.u32 %out, %thread; st.local.u64 [own], %out;"
                "cvta.local.u64 %d1, own; setp.lt.u32 %p0, %thread, 16;"
                "{ .param .b64 argument; .param .b64 answer; st.param.b64 [argument], %d1;"
                "  @%p0 call (answer), twice, (argument); @%p0 ld.param.b64 %out, [answer]; }"});
    for (int i = 0; i < 32; i++)
        assert_int_equal(buffer[i], i < 16 ? 2 * i : i);
}

TEST(variables_start_with_their_initialisers)
{
    expect_success((test_kernel){
        .declarations = ".const .align 4 .f32 table[3] = {0f3F800000, -2.0};"
                        ".global .u64 pointer = generic(table)+4;",
        .body = "ld.global.u64 %d1, [pointer]; ld.u32 %r1, [%d1]; ld.const.u32 %r2, [table+8];"
                "mov.b64 %out, {%r1, %r2};"});
    assert_int_equal(buffer[0], 0xc0000000);
}

/* B selects the first of each lane's four bytes of A, which is the lane's number, negated in the
 * lower tile. */
TEST(a_matrix_product_gathers_rows_from_four_lanes)
{
    expect_success((test_kernel){.threads = 32,
                                 .body =
                                     "neg.s32 %r5, %thread;"
                                     "mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32"
                                     "  {%r1, %r2, %r3, %r4}, {%thread, %r5}, {1}, {0, 1, 2, 3};"
                                     "mov.b64 %out, {%r1, %r2, %r3, %r4};"});
    for (int i = 0; i < 32; i++) {
        int row_sum = i / 4 * 16 + 6;
        uint16_t expected[] = {row_sum, row_sum + 1, 2 - row_sum, 3 - row_sum};

        assert_memory_equal(&buffer[i], expected, sizeof expected);
    }
}

TEST(a_tile_stored_plainly_is_loaded_transposed)
{
    expect_success(
        (test_kernel){.threads = 32,
                      .body = ".shared .align 16 .b16 tile[64]; mad.lo.u32 %r1, %thread, 16, tile;"
                              "mad.lo.u32 %r2, %thread, 0x20002, 0x10000;"
                              "stmatrix.sync.aligned.m8n8.x1.shared.b16 [%r1], {%r2};"
                              "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r3}, [%r1];"
                              "cvt.u64.u32 %out, %r3;"});
    for (int i = 0; i < 32; i++) {
        int element = i % 4 * 16 + i / 4;

        assert_int_equal(buffer[i], element | (element + 8) << 16);
    }
}

TEST(instructions_and_global_bytes_are_counted)
{
    enum {
        THREADS = 40,
        RIG_INSTRUCTIONS = 8
    };

    expect_success((test_kernel){.threads = THREADS,
                                 .body = ".shared .u32 word; st.shared.u32 [word], 1;"
                                         "ld.global.nc.L1::no_allocate.v2.u64 {%d1, _}, [%base];"});
    assert_int_equal(counters.instructions, THREADS * (RIG_INSTRUCTIONS + 2));
    assert_int_equal(counters.global_bytes_read, THREADS * 16);
    assert_int_equal(counters.global_bytes_written, THREADS * 8);
}

static const struct {
    const char *body;
    ptx_status status;
    const char *message;
} failures[] = {
    {"ld.global.u8 %r1, [%base+2048];", PTX_ILLEGAL_ADDRESS, "0x700000000800"},
    {"mad.wide.s32 %d1, %thread, -8, %base; st.u64 [%d1+240], 0;", PTX_ILLEGAL_ADDRESS, "lane 31"},
    {"ld.u32 %r1, [0];", PTX_ILLEGAL_ADDRESS, "`ld.u32 %r1, [0]`"},
    {".shared .u32 three[3]; ld.shared.u64 %d1, [three+8];", PTX_ILLEGAL_ADDRESS, "shared"},
    {".local .u32 four[4]; st.local.u32 [four+16], 0;", PTX_ILLEGAL_ADDRESS, "local"},
    {"ld.param.u32 %r1, [buffer+8];", PTX_ILLEGAL_ADDRESS, "parameter"},
    {"cvta.param.u64 %d1, buffer; st.u32 [%d1], 0;", PTX_ILLEGAL_ADDRESS, "write"},
    {"ld.global.v2.u64 {%d1, %d2}, [%base+8];", PTX_MISALIGNED, "16 bytes"},
    {"atom.add.u64 %d1, [%base+4], 1;", PTX_MISALIGNED, "in kernel test"},
    {"trap;", PTX_TRAP, "trap"},
    {"bar.sync 1, 64;", PTX_TRAP, "deadlock"},
    {"table: .branchtargets done; brx.idx %thread, table;", PTX_TRAP, "branch target 1"},
    {"tex.1d.v4.f32.s32 {%r0, %r1, %r2, %r3}, [%d1, {%r1}];", PTX_UNSUPPORTED, "`tex.1d"},
    {"add.unheard_of.s32 %r1, 1, 1;", PTX_UNSUPPORTED, "unheard_of"},
    {"mul.lo.sat.s32 %r1, 1, 1;", PTX_UNSUPPORTED, "mul.lo.sat"},
    {"mov.u32 %r16, 0;", PTX_UNSUPPORTED, "%r16"},
    {"call elsewhere;", PTX_UNSUPPORTED, "elsewhere"},
    {"bra nowhere;", PTX_UNSUPPORTED, "no label nowhere"},
    {"{", PTX_UNSUPPORTED, "end to the block"},
    {".global .b8 text[4] = {110, 111}; .param .b64 string; .param .b32 line;"
     "st.param.b64 [string], text; st.param.b32 [line], 12;"
     "call __assertfail, (string, string, line, string, string);",
     PTX_ASSERT, "no:12: Assertion `no` failed"},
};

TEST(each_failure_has_its_status_and_says_where)
{
    for (size_t i = 0; i < ARRAY_LENGTH(failures); i++) {
        ptx_status status = run_kernel((test_kernel){.threads = 32, .body = failures[i].body});

        if (status != failures[i].status || !strstr(ptx_last_error(), failures[i].message))
            fail_msg("`%s` gave status %d: %s", failures[i].body, status, ptx_last_error());
    }
}

TEST(what_is_not_reached_does_not_fail)
{
    expect_success((test_kernel){.threads = 32,
                                 .body = "setp.eq.u32 %p0, %thread, 0; selp.u64 %d1, %base, 1, %p0;"
                                         "@%p0 ld.u64 %out, [%d1]; bra done; wgmma.fence.sync;"});
    assert_int_equal(counters.global_bytes_read, 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_that_loop_unevenly_meet_again),
        cmocka_unit_test(labels_and_registers_belong_to_their_block),
        cmocka_unit_test(an_indexed_branch_parts_lanes),
        cmocka_unit_test(a_barrier_orders_shared_memory_and_ignores_ended_threads),
        cmocka_unit_test(a_barrier_reduces_over_the_block),
        cmocka_unit_test(a_counted_barrier_joins_a_producer_to_a_consumer),
        cmocka_unit_test(shuffles_keep_to_their_segments),
        cmocka_unit_test(a_collective_waits_for_lanes_further_down_the_text),
        cmocka_unit_test(lanes_of_one_warp_can_share_a_lock),
        cmocka_unit_test(a_block_can_wait_for_the_one_before_it),
        cmocka_unit_test(the_seed_orders_the_blocks),
        cmocka_unit_test(shared_memory_starts_as_nan_and_its_dynamic_part_comes_last),
        cmocka_unit_test(a_call_reaches_local_memory_by_a_generic_address),
        cmocka_unit_test(variables_start_with_their_initialisers),
        cmocka_unit_test(a_matrix_product_gathers_rows_from_four_lanes),
        cmocka_unit_test(a_tile_stored_plainly_is_loaded_transposed),
        cmocka_unit_test(instructions_and_global_bytes_are_counted),
        cmocka_unit_test(each_failure_has_its_status_and_says_where),
        cmocka_unit_test(what_is_not_reached_does_not_fail),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
