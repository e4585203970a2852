/* Single instructions of the PTX interpreter, against answers worked out from the PTX manual. */
#include <inttypes.h>
#include <stdio.h>

#include "tests/unit/ptx_rig.h"

/* The result is in %h0, %r0, %d0 or %p0, as the table's name says. */
typedef struct {
    const char *text;
    uint64_t expected;
} known_answer;

static const known_answer integers_32[] = {
    {"add.s32 %r0, 0x7fffffff, 1", 0x80000000},
    {"add.sat.s32 %r0, 0x7fffffff, 1", 0x7fffffff},
    {"sub.sat.s32 %r0, -2, 0x7fffffff", 0x80000000},
    {"add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 6", 12},
    {"sub.cc.u32 %r1, 0, 1; subc.u32 %r0, 9, 2", 6},
    {"mul.hi.s32 %r0, -2, 3", 0xffffffff},
    {"mul.hi.u32 %r0, -2, 3", 2},
    {"mad.hi.u32 %r0, -1, -1, 1", 0xffffffff},
    {"mul24.lo.s32 %r0, 0xffffff, 2", 0xfffffffe},
    {"div.s32 %r0, -7, 2", 0xfffffffd},
    {"div.s32 %r0, 0x80000000, -1", 0x80000000},
    {"rem.s32 %r0, -7, 2", 0xffffffff},
    {"rem.u32 %r0, -7, 10", 9},
    {"abs.s32 %r0, -5", 5},
    {"sad.u32 %r0, 3, 10, 100", 107},
    {"min.s32 %r0, -1, 1", 0xffffffff},
    {"min.u32 %r0, -1, 1", 1},
    {"max.relu.s32 %r0, -1, -2", 0},
    {"max.s16x2 %r0, 0x80000005, 0x0001ffff", 0x00010005},
    {"max.u16x2 %r0, 0x80000005, 0x0001ffff", 0x8000ffff},
    {"min.s16x2 %r0, 0x80000005, 0x0001ffff", 0x8000ffff},
    {"add.u16x2 %r0, 0x0001ffff, 0x00010001", 0x00020000},
    {"dp4a.u32.u32 %r0, 0xff020304, 0x01010101, 1000", 1264},
    {"dp4a.s32.u32 %r0, 0xff020304, 0x01010101, 1000", 1008},
    {"dp2a.hi.s32.s32 %r0, 0xffff0002, 0x03040000, 0", 5},
    {"shl.b32 %r0, 1, 32", 0},
    {"shr.s32 %r0, 0x80000000, 100", 0xffffffff},
    {"shr.u32 %r0, -1, 31", 1},
    {"shf.l.wrap.b32 %r0, 0x80000000, 1, 33", 3},
    {"shf.r.clamp.b32 %r0, 7, 9, 33", 9},
    {"lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x96", 0x96},
    {"prmt.b32 %r0, 0x33221180, 0x77665544, 0x8740", 0xff774480},
    {"popc.b32 %r0, -1", 32},
    {"clz.b32 %r0, 0", 32},
    {"clz.b64 %r0, 1", 63},
    {"bfind.s32 %r0, -5", 2},
    {"bfind.shiftamt.u32 %r0, 1", 31},
    {"bfind.u32 %r0, 0", 0xffffffff},
    {"fns.b32 %r0, 0xaaaaaaaa, 2, 2", 5},
    {"brev.b32 %r0, 3", 0xc0000000},
    {"bfe.s32 %r0, 0x0e00, 8, 4", 0xfffffffe},
    {"bfe.u32 %r0, 0xf0000000, 30, 8", 3},
    {"bfi.b32 %r0, 0xff, 0x10000, 4, 4", 0x100f0},
    {"szext.wrap.s32 %r0, 0x80, 8", 0xffffff80},
    {"bmsk.clamp.b32 %r0, 4, 8", 0xff0},
    {"cvt.s32.s8 %r0, 0x180", 0xffffff80},
    {"cvt.sat.u8.s32 %r0, -4", 0},
    {"cvt.sat.s8.u32 %r0, -4", 127},
    {"mov.b32 {%h0, %h1}, 0x12345678; mov.b32 %r0, {%h1, %h0}", 0x56781234},
    {"slct.b32.s32 %r0, 1, 2, -1", 2},
    {"st.global.u8 [%base+8], 0xfe; ld.global.s8 %r0, [%base+8]", 0xfffffffe},
};

static const known_answer integers_64[] = {
    {"mul.wide.s32 %d0, -2, 3", (uint64_t)-6},
    {"mul.wide.u32 %d0, -1, 2", 0x1fffffffe},
    {"mul.hi.u64 %d0, -1, -1", UINT64_MAX - 1},
    {"mul.hi.s64 %d0, -1, 5", UINT64_MAX},
    {"div.u64 %d0, -1, 3", 0x5555555555555555},
    {"div.s64 %d0, 0x8000000000000000, -1", 0x8000000000000000},
    {"rem.u64 %d0, -1, 1000", 615},
    {"mov.b64 %d0, {1, 2, -1, 4}", 0x0004ffff00020001},
    {"red.max.s64 [%base+8], -3; red.max.u64 [%base+8], 7; atom.inc.u32 %r0, [%base+8], 7;"
     "atom.cas.b64 %d0, [%base+8], 0, 9; atom.exch.b64 %d0, [%base+8], 1",
     9},
};

static const known_answer floats_16[] = {
    {"cvt.rn.f16.f32 %h0, 65519.0", 0x7bff},
    {"cvt.rn.f16.f32 %h0, 65520.0", 0x7c00},
    {"cvt.rz.f16.f32 %h0, 1.0e30", 0x7bff},
    {"cvt.rm.f16.f32 %h0, -1.0e30", 0xfc00},
    {"cvt.rn.satfinite.f16.f32 %h0, 0fFF800000", 0xfbff},
    {"cvt.rn.f16.f32 %h0, 0f33000000", 0}, /* half the least subnormal: a tie */
    {"cvt.rn.f16.f32 %h0, 0f33000001", 1},
    {"cvt.rn.f16.f32 %h0, 0fFFC00000", 0x7fff},
    {"cvt.rn.f16.s32 %h0, 2049", 0x6800},
    {"cvt.rn.bf16.f32 %h0, 0f3F818000", 0x3f82},
    {"cvt.rn.bf16.f32 %h0, 0f3F808000", 0x3f80},
    {"cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, -1.0", 0x7eb8},
    {"cvt.rn.satfinite.e5m2x2.f32 %h0, 0f7F800000, 0f7FC00000", 0x7b7f},
    {"add.f16 %h0, 0x7bff, 0x7bff", 0x7c00},
    {"mul.ftz.f16 %h0, 0x0400, 0x3800", 0},
    {"fma.rn.relu.bf16 %h0, 0x3f80, 0xc000, 0x3f80", 0},
};

static const known_answer floats_32[] = {
    {"add.rn.f32 %r0, 1.0, 0f33800000", 0x3f800000},
    {"add.rp.f32 %r0, 1.0, 0f00000001", 0x3f800001},
    {"sub.rz.f32 %r0, 1.0, 0f00000001", 0x3f7fffff},
    {"fma.rm.f32 %r0, -1.0, 0f00000001, 1.0", 0x3f7fffff},
    {"fma.rn.f32 %r0, 0f3F800001, 0f3F800001, 0fBF800002", 0x28800000},
    {"add.sat.f32 %r0, 0.75, 0.75", 0x3f800000},
    {"add.sat.f32 %r0, 0f7FC00000, 0.75", 0},
    {"mul.f32 %r0, 0f80800000, 0.5", 0x80400000},
    {"mul.ftz.f32 %r0, 0f80800000, 0.5", 0x80000000},
    {"div.rn.f32 %r0, 0.0, 0.0", 0x7fffffff},
    {"max.f32 %r0, 0f7FC00000, -1.0", 0xbf800000},
    {"min.f32 %r0, 0fFFC00000, 0f7FC00000", 0x7fffffff},
    {"min.f32 %r0, 0f7F800000, 0fFFC00000", 0x7f800000},
    {"max.ftz.f32 %r0, 0f00000001, -1.0", 0},
    {"max.NaN.f32 %r0, 0f7FC00000, -1.0", 0x7fffffff},
    {"min.f32 %r0, 0.0, -0.0", 0x80000000},
    {"max.f32 %r0, 1.0, 2.0, 4.0", 0x40800000},
    {"max.xorsign.abs.f32 %r0, -1.0, 2.0", 0xc0000000},
    {"copysign.f32 %r0, -1.0, 2.0", 0xc0000000},
    {"ex2.approx.ftz.f32 %r0, 128.0", 0x7f800000},
    {"lg2.approx.f32 %r0, 0.0", 0xff800000},
    {"rsqrt.approx.f32 %r0, 4.0", 0x3f000000},
    {"cvt.rni.f32.f32 %r0, 2.5", 0x40000000},
    {"cvt.rmi.s32.f32 %r0, -0.5", 0xffffffff},
    {"cvt.rzi.s32.f32 %r0, 3.0e9", 0x7fffffff},
    {"cvt.rzi.u32.f32 %r0, -5.0", 0},
    {"cvt.rzi.s32.f32 %r0, 0f7FC00000", 0},
    {"cvt.rz.f32.u32 %r0, -1", 0x4f7fffff},
    {"cvt.rn.f32.u64 %r0, 0x8000008000000001", 0x5f000001},
    {"cvt.rna.tf32.f32 %r0, 0f3F801000", 0x3f802000},
    {"cvt.f32.f16 %r0, 0x8001", 0xb3800000},
    {"cvt.f32.bf16 %r0, 0xff80", 0xff800000},
    {"cvt.rn.f16x2.f32 %r0, 1.0, 2.0", 0x3c004000},
    {"cvt.rn.f16x2.e4m3x2 %r0, 0x7f7e", 0x7fff5f00},
    {"max.f16x2 %r0, 0x7e003c00, 0xc0004000", 0xc0004000},
    {"min.bf16x2 %r0, 0x3f80ff80, 0x40000000", 0x3f80ff80},
    {"set.eq.u32.f16x2 %r0, 0x7e000000, 0x7e008000", 0x0000ffff},
    {"set.neu.bf16x2.bf16x2 %r0, 0x7fc03f80, 0x7fc03f80", 0x3f800000},
    {"set.lt.f32.s32 %r0, -1, 0", 0x3f800000},
    {"red.add.noftz.f16x2 [%base+8], 0x3c004000; atom.add.noftz.f16x2 %r0, [%base+8], 0x3c004000;"
     "ld.u32 %r0, [%base+8]",
     0x40004400},
};

static const known_answer floats_64[] = {
    {"div.rn.f64 %d0, 1.0, 3.0", 0x3fd5555555555555},
    {"div.rp.f64 %d0, 1.0, 3.0", 0x3fd5555555555556},
    {"cvt.rzi.u64.f64 %d0, 1.0e30", UINT64_MAX},
    {"cvt.rzi.s64.f64 %d0, -1.0e30", 0x8000000000000000},
    {"add.f32x2 %d0, 0x3f80000040000000, 0x3f80000040000000", 0x4000000040800000},
    {"cvt.ftz.f64.f32 %d0, 0f00000001", 0},
};

static const known_answer predicates[] = {
    {"setp.lt.s32 %p0, -1, 0", 1},
    {"setp.lo.u32 %p0, -1, 0", 0},
    {"setp.hi.u64 %p0, -1, 0", 1},
    {"setp.eq.s16 %p0, 0x10001, 1", 1},
    {"setp.ne.f32 %p0, 0f7FC00000, 1.0", 0},
    {"setp.neu.f32 %p0, 0f7FC00000, 1.0", 1},
    {"setp.eq.ftz.f32 %p0, 0f00000001, 0.0", 1},
    {"setp.gt.s32 %p1|%p0, 0, 1", 1},
    {"setp.nan.f16x2 %p1|%p0, 0x7e000000, 0", 1},
    {"mov.pred %p1, 1; setp.eq.and.s32 %p0, 1, 1, !%p1", 0},
    {"mov.pred %p1, 1; not.pred %p0, %p1", 0},
    {"testp.subnormal.f32 %p0, 0f00000001", 1},
    {"testp.finite.f64 %p0, 0d7FF0000000000000", 0},
    {"cvta.shared.u64 %d0, 0; isspacep.shared %p0, %d0", 1},
    {"isspacep.local %p0, %base", 0},
};

static void check(const known_answer *answers, size_t count, const char *report)
{
    for (const known_answer *answer = answers; answer < answers + count; answer++) {
        char body[512];

        snprintf(body, sizeof body, "%s; %s;", answer->text, report);
        expect_success((test_kernel){.body = body});
        if (buffer[0] != answer->expected)
            fail_msg("`%s` gave %#" PRIx64 ", not %#" PRIx64, answer->text, buffer[0],
                     answer->expected);
    }
}

TEST(integers_give_known_answers)
{
    check(integers_32, ARRAY_LENGTH(integers_32), "cvt.u64.u32 %out, %r0");
    check(integers_64, ARRAY_LENGTH(integers_64), "mov.b64 %out, %d0");
}

TEST(floats_give_known_answers)
{
    check(floats_16, ARRAY_LENGTH(floats_16), "cvt.u64.u16 %out, %h0");
    check(floats_32, ARRAY_LENGTH(floats_32), "cvt.u64.u32 %out, %r0");
    check(floats_64, ARRAY_LENGTH(floats_64), "mov.b64 %out, %d0");
}

TEST(predicates_give_known_answers)
{
    check(predicates, ARRAY_LENGTH(predicates), "selp.b64 %out, 1, 0, %p0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(integers_give_known_answers),
        cmocka_unit_test(floats_give_known_answers),
        cmocka_unit_test(predicates_give_known_answers),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
