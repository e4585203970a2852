/* What is read from a kernel's mangled name: its parameters' types, and whether a glob matches. */
#include "tests/kernels/cmocka.h"
#include "tracer/base/array.h"
#include "tracer/recorder/step_glob.h"
#include "tracer/sources/signature.h"

#define OPAQUE           ((nt_parameter_type){.kind = NT_PARAMETER_OPAQUE})
#define NUMBER(of)       ((nt_parameter_type){.kind = NT_PARAMETER_NUMBER, .format = (of)})
#define POINTER(of, ...) ((nt_parameter_type){NT_PARAMETER_POINTER, (of), __VA_ARGS__})
#define TABLE(...)       ((nt_parameter_type){NT_PARAMETER_TABLE, NT_NO_FORMAT, __VA_ARGS__})

#define assert_signature(mangled, ...)                                                             \
    do {                                                                                           \
        const nt_parameter_type expected[] = {__VA_ARGS__};                                        \
        assert_types(mangled, expected, NT_COUNT(expected));                                       \
    } while (0)

static void assert_types(const char *mangled, const nt_parameter_type *expected, unsigned count)
{
    nt_parameter_type found[8];
    nt_signature_read(mangled, found, count);
    for (unsigned i = 0; i < count; i++) {
        assert_int_equal(found[i].kind, expected[i].kind);
        assert_int_equal(found[i].format, expected[i].format);
        assert_int_equal(found[i].read_only, expected[i].read_only);
        assert_int_equal(found[i].carrier, expected[i].carrier);
    }
}

static void pointers_and_numbers_have_formats(void **state)
{
    (void)state;
    /* scale(const __half *, float *, float, int) */
    assert_signature("_Z5scalePK6__halfPffi", POINTER(NT_FP16, .read_only = true),
                     POINTER(NT_FP32, .read_only = false), NUMBER(NT_FP32), OPAQUE);
    /* void square<c10::BFloat16>(const T *, T *) */
    assert_signature("_Z6squareIN3c108BFloat16EEvPKT_PS2_", POINTER(NT_BF16, .read_only = true),
                     POINTER(NT_BF16, .read_only = false));
    /* move(const float4 *, long *) */
    assert_signature("_Z4movePK6float4Pl", POINTER(NT_FP32, .read_only = true, .carrier = true),
                     POINTER(NT_INT64, .read_only = false));
}

static void bytes_and_tables_have_no_format(void **state)
{
    (void)state;
    /* pack(const void *, unsigned char *, const float **, float *const *) */
    assert_signature("_Z4packPKvPhPPKfPKPf", POINTER(NT_NO_FORMAT, .read_only = true),
                     POINTER(NT_NO_FORMAT, .read_only = false), TABLE(.read_only = true),
                     TABLE(.read_only = false));
}

static void commas_inside_a_type_do_not_part_parameters(void **state)
{
    (void)state;
    /* apply(Pair<float *, int>, void (*)(int, int), double *) */
    assert_signature("_Z5apply4PairIPfiEPFviiEPd", OPAQUE, OPAQUE,
                     POINTER(NT_FP64, .read_only = false));
}

static void a_name_that_does_not_fit_tells_nothing(void **state)
{
    (void)state;
    assert_signature("plain_c_name", OPAQUE, OPAQUE);
    assert_signature("_Z5scalePK6__halfPffi", OPAQUE, OPAQUE);
    assert_signature("_Z5scalePf", OPAQUE, OPAQUE);
    assert_signature("_Z5scalePK6__ha", OPAQUE);
}

static void a_glob_matches_with_or_without_the_trimmings(void **state)
{
    (void)state;
    const char *kernel = "_ZN5model4data4loadIfEEvPT_"; /* void model::data::load<float>(float *) */
    const char *const matching[] = {
        "load",           "lo*d",   "load<float>", "data::load", "model::data::load",
        "void *(float*)", "_ZN5m*",
    };
    const char *const others[] = {"oad", "load<double>", "model::load", "data", "float", ""};
    for (size_t i = 0; i < NT_COUNT(matching); i++)
        assert_true(nt_glob_matches_name(matching[i], kernel));
    for (size_t i = 0; i < NT_COUNT(others); i++)
        assert_false(nt_glob_matches_name(others[i], kernel));

    assert_true(nt_glob_matches_name("cublas?gemm", "cublasHgemm"));
    assert_false(nt_glob_matches_name("cublas?gemm", "cublasHgemmBatched"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pointers_and_numbers_have_formats),
        cmocka_unit_test(bytes_and_tables_have_no_format),
        cmocka_unit_test(commas_inside_a_type_do_not_part_parameters),
        cmocka_unit_test(a_name_that_does_not_fit_tells_nothing),
        cmocka_unit_test(a_glob_matches_with_or_without_the_trimmings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
