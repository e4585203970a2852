/* Numbers and names as the reports show them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "reports/base/containers.h"
#include "reports/symbols/names.h"

#define BAD "\xef\xbf\xbd"

static void numbers_are_short(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *text;
    } cases[] = {
        {0, "0"},         {212.4, "212"},      {-0.03125, "-0.0312"},
        {999.7, "1000"},  {65504, "65504"},    {1.27e6, "1.27e6"},
        {-1e-8, "-1e-8"}, {-INFINITY, "-Inf"}, {NAN, "NaN"},
    };
    for (size_t i = 0; i < NT_COUNT(cases); i++)
        assert_string_equal(nt_say_number(cases[i].value).text, cases[i].text);
    assert_string_equal(nt_say_count(1002003).text, "1,002,003");
    assert_string_equal(nt_say_kinds(7).text, "NaN, +Inf and -Inf");
}

static void invalid_utf8_is_replaced(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"caf\xc3\xa9 \xf0\x9f\x99\x82", "caf\xc3\xa9 \xf0\x9f\x99\x82"},
        {"torn \xe2\x82", "torn " BAD BAD},
        {"overlong \xc0\xaf", "overlong " BAD BAD},
        {"surrogate \xed\xa0\x80", "surrogate " BAD BAD BAD},
        {"too high \xf4\x90\x80\x80", "too high " BAD BAD BAD BAD},
    };
    for (size_t i = 0; i < NT_COUNT(cases); i++) {
        char *valid = nt_valid_utf8(cases[i][0]);
        assert_string_equal(valid, cases[i][1]);
        assert_string_equal(nt_printable(cases[i][0]).text, cases[i][1]);
        free(valid);
    }
}

static void escapes_that_do_not_fit_are_cut_whole(void **state)
{
    (void)state;
    char escapes[2000] = {0};
    memset(escapes, '\033', sizeof escapes - 1);

    nt_phrase shown = nt_printable(escapes);

    assert_true(nt_starts_with(shown.text, "\\x1b\\x1b"));
    assert_int_equal(strlen(shown.text) % strlen("\\x1b"), 0);
}

static void kernels_lose_return_type_and_parameters(void **state)
{
    (void)state;
    static const char *const cases[][3] = {
        {"plain_c", "plain_c", "plain_c"},
        {"_Z7softmaxPK6__halfPS_", "softmax", "softmax"},
        {"_ZN2nn5scaleI6__halfEEvPT_f", "nn::scale<__half>", "scale"},
        {"_ZN12_GLOBAL__N_14geluEPf", "(anonymous namespace)::gelu", "gelu"},
    };
    for (size_t i = 0; i < NT_COUNT(cases); i++) {
        char *name = nt_demangle(cases[i][0]);
        assert_string_equal(name, cases[i][1]);
        assert_string_equal(nt_bare_name(name).text, cases[i][2]);
        free(name);
    }
}

static void very_long_names_are_demangled(void **state)
{
    (void)state;
    char mangled[2000] = "_Z1f";
    memset(mangled + strlen(mangled), 'i', 1500);

    char *name = nt_demangle(mangled);

    assert_string_equal(name, "f");
    free(name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_are_short),
        cmocka_unit_test(invalid_utf8_is_replaced),
        cmocka_unit_test(escapes_that_do_not_fit_are_cut_whole),
        cmocka_unit_test(kernels_lose_return_type_and_parameters),
        cmocka_unit_test(very_long_names_are_demangled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
