/* Formats and directions read from PTX. Where the code is not plain, there must be no answer. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/cmocka.h"
#include "tracer/sources/image.h"
#include "tracer/sources/ptx_types.h"

/* %a is the pointer in question, and %b another. */
#define HEAD                                                                                       \
    ".entry k_too(.param .u64 k_too_param_0) { ret; }\n"                                           \
    ".visible .entry k(\n.param .u64 k_param_0,\n.param .b8 k_param_1[16]\n)\n.maxntid 32\n{\n"    \
    ".reg .b64 %a; // a comment; with {\n.loc 1 2 3\n"                                             \
    "ld.param.u64 %a, [k_param_0];\nld.param.u64 %b, [k_param_1+8];\n"

static nt_ptx_pointer pointer_in(const char *body)
{
    char text[1024];
    snprintf(text, sizeof text, "%s%s}", HEAD, body);
    nt_ptx_pointers found;
    nt_ptx_read_pointers(text, "k", &found);
    assert_true(found.count > 0);
    assert_int_equal(found.items[0].parameter, 0);
    return found.items[0];
}

#define assert_format(expected, body) assert_int_equal(pointer_in(body).format, expected)

static void arithmetic_tells_the_format(void **state)
{
    (void)state;
    assert_format(NT_FP16, "ld.global.u16 %h, [%a]; { cvt.f32.f16 %f, %h; }");
    assert_format(NT_FP32,
                  "cvta.to.global.u64 %g, %a; ld.global.b32 %r, [%g+-4]; add.f32 %s,%r,%r;");
    assert_format(NT_BF16, "cvt.rn.bf16.f32 %h, %f; @!%p st.global.u16 [%a], %h;");
    assert_format(NT_BF16, "ld.u16 %h, [%a]; mov.b32 %f, {0,%h}; add.f32 %s, %f, %f;");
    assert_format(NT_FP16, "ld.v2.f32 {%x,%y}, [%a]; mov.b32 %r, %y; {mul.f16x2 %s,%r,%r;\n}");
    assert_format(NT_FP8_E4M3, "cvt.rn.satfinite.e4m3x2.f32 %h, %f, %g; st.u8 [%a], %h;");
    assert_format(NT_FP64, "red.global.add.f64 [%a], %d;");
    assert_format(NT_INT64, "ld.u64 %i, [%a]; setp.lt.s64 %p, %i, 0; shl.b64 %j, %i, 2;");
}

static void an_address_is_followed_round_a_loop(void **state)
{
    (void)state;
    assert_format(NT_FP32, "$L1: ld.f32 %f, [%at]; neg.f32 %g, %f; mov.u64 %at, %next;"
                           "add.s64 %next, %a, 4; bra $L1;");
}

static void inner_blocks_have_registers_of_their_own(void **state)
{
    (void)state;
    assert_format(NT_FP16,
                  "ld.u32 %r, [%a]; {.reg .b16 lo, hi; mov.b32 {lo,hi}, %r; cvt.f32.f16 %f, lo;}"
                  "ld.u32 %s, [%b]; {.reg .b16 lo, hi; mov.b32 {lo,hi}, %s; cvt.f32.bf16 %g, lo;}");
}

static void what_is_unclear_has_no_format(void **state)
{
    (void)state;
    assert_format(NT_NO_FORMAT, "ld.f32 %f, [%a]; st.f32 [%b], %f;");
    assert_format(NT_NO_FORMAT, "ld.u16 %h, [%a]; cvt.f32.f16 %f, %h; cvt.f32.bf16 %g, %h;");
    assert_format(NT_NO_FORMAT, "ld.u32 %r, [%a]; shl.b32 %f, %r, 16; add.f32 %s, %f, %f;");
    assert_format(NT_NO_FORMAT, "ld.u32 %r, [%a]; cvt.u16.u32 %h, %r; cvt.f32.f16 %f, %h;");
    assert_format(NT_NO_FORMAT, "ld.u32 %r, [%a]; setp.lt.s32 %p, %r, 0; xor.b32 %s, %r, %m;");
    assert_format(NT_NO_FORMAT, "ld.u16 %h, [%a]; add.s16 %i, %h, 1;");
    assert_format(NT_NO_FORMAT, "ld.u16 %h, [%a]; mov.b32 %f, {%h,%g}; add.f32 %s, %f, %f;");
}

static void a_pointer_is_read_only_if_no_write_can_reach_it(void **state)
{
    (void)state;
    assert_true(pointer_in("ld.f32 %f, [%a]; st.f32 [%b], %f;").read_only);
    assert_false(
        pointer_in("ld.f32 %f, [%a]; selp.b64 %c, %a, %b, %p; st.f32 [%c], %f;").read_only);
    assert_false(pointer_in("atom.add.f32 %f, [%a], %g;").read_only);
    assert_false(
        pointer_in("ld.f32 %f, [%a]; st.param.b64 [param0], %a; call f, (param0);").read_only);
    assert_false(
        pointer_in("ld.f32 %f, [%a]; mov.b64 %p, k_param_0; add.s64 %q, %p, %i;").read_only);
}

static void a_struct_is_read_through_its_address(void **state)
{
    (void)state;
    nt_ptx_pointers found;
    nt_ptx_read_pointers(".entry k(.param .b8 k_param_3[32]) { mov.b64 %p, k_param_3;"
                         "ld.param.v2.u64 {%n, %a}, [%p+16]; red.add.f32 [%a], %f; }",
                         "k", &found);
    assert_int_equal(found.count, 1);
    assert_int_equal(found.items[0].parameter, 3);
    assert_int_equal(found.items[0].offset, 24);
}

/* The sanitizers are the judges of these. */
static void text_that_is_cut_short_is_not_overrun(void **state)
{
    (void)state;
    const char *whole = HEAD "$L: /* c */ @%p ld.v2.f32 {%x,%y}, [%a+8]; add.f32 %s, %x, %y; }";
    nt_ptx_pointers found;
    for (size_t length = 0; length <= strlen(whole); length++) {
        char *text = strndup(whole, length);
        nt_ptx_read_pointers(text, "k", &found);
        free(text);
    }
    assert_int_equal(found.items[0].format, NT_FP32);
    nt_ptx_read_pointers(whole, "absent", &found);
    assert_int_equal(found.count, 0);
}

static void a_fatbin_gives_its_ptx_unless_it_is_damaged(void **state)
{
    (void)state;
    enum {
        MEMBER_HEADER = 4 + 1, /* where its size is, in words */
        MEMBER_BODY = 4 + 2,
    };
    uint32_t image[4 + 16 + 2] = {0xba55ed50, 16 << 16, 72, 0, 1, 64, 8};
    memcpy(&image[4 + 16], "// text!", 8);
    void *copy = nt_image_copy(image);
    char *text = nt_image_ptx(copy);
    assert_string_equal(text, "// text!");
    free(text);
    free(copy);

    image[MEMBER_BODY] = 9;
    assert_null(nt_image_ptx(image));
    image[MEMBER_HEADER] = image[MEMBER_BODY] = 0;
    assert_null(nt_image_copy(image));
    assert_null(nt_image_ptx("\177ELF"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(arithmetic_tells_the_format),
        cmocka_unit_test(an_address_is_followed_round_a_loop),
        cmocka_unit_test(inner_blocks_have_registers_of_their_own),
        cmocka_unit_test(what_is_unclear_has_no_format),
        cmocka_unit_test(a_pointer_is_read_only_if_no_write_can_reach_it),
        cmocka_unit_test(a_struct_is_read_through_its_address),
        cmocka_unit_test(text_that_is_cut_short_is_not_overrun),
        cmocka_unit_test(a_fatbin_gives_its_ptx_unless_it_is_damaged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
