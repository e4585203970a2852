/* Finding the training loop. A run is written as a string, with a letter for each op's site:
 * u and v upload, r reads back, G and H are cuBLAS calls, and the rest are kernels. A digit after
 * a letter gives the tensor that the op works on. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "tests/kernels/cmocka.h"
#include "tracer/recorder/loop.h"

#define MOST_OPS 64

typedef bool finder(const nt_ops *, nt_loop_head *);

static const nt_site *site_of(char letter)
{
    static nt_site *sites[128];
    nt_site **site = &sites[(int)letter];
    if (!*site) {
        *site = calloc(1, sizeof **site);
        (*site)->id = (unsigned char)letter;
        (*site)->source = isupper(letter) ? NT_SOURCE_CUBLAS : NT_SOURCE_LAUNCH;
        if (strchr("uvr", letter))
            (*site)->source = NT_SOURCE_COPY;
    }
    return *site;
}

static nt_op *op_of(const char *word)
{
    nt_op *op = nt_op_new(site_of(word[0]));
    uint64_t address = isdigit(word[1]) ? (unsigned char)word[1] : 1;
    nt_op_add(op, &(nt_operand){.address = address, .read_back = word[0] == 'r'});
    return op;
}

/* `marked` is a run with a bar before each op that must begin a step. */
static void assert_steps(finder *find, const char *marked)
{
    nt_op *items[MOST_OPS];
    bool begins[MOST_OPS];
    nt_ops ops = {items, 0, MOST_OPS};
    for (const char *at = marked; *at; at++) {
        if (!isalpha(*at))
            continue;
        begins[ops.count] = at > marked && at[-1] == '|';
        items[ops.count++] = op_of(at);
    }

    nt_loop_head head;
    bool found = find(&ops, &head);
    for (size_t i = 0; i < ops.count; i++) {
        if (begins[i] != (found && nt_loop_begins_at(&head, items[i])))
            fail_msg("op %zu of \"%s\"", i, marked);
        nt_op_release(items[i]);
    }
}

static void a_read_back_that_recurs_shows_the_loop(void **state)
{
    (void)state;
    assert_steps(nt_loop_find_by_read_back, "i j |a G b r |a G b r");
    assert_steps(nt_loop_find_by_read_back, "i |u a r |u a r");
    assert_steps(nt_loop_find_by_read_back, "|a G r |a G |a G r");
}

static void a_loop_over_layers_is_told_by_its_first_tensor(void **state)
{
    (void)state;
    assert_steps(nt_loop_find_by_read_back, "|G1 G2 G3 r |G1 G2 G3 r");
}

static void a_burst_of_uploads_is_not_the_head(void **state)
{
    (void)state;
    assert_steps(nt_loop_find_by_read_back, "u u u |a u r |a u r");
}

static void read_backs_with_no_step_between_them_are_no_loop(void **state)
{
    (void)state;
    assert_steps(nt_loop_find_by_read_back, "a G r");
    assert_steps(nt_loop_find_by_read_back, "a r u r");
    assert_steps(nt_loop_find_by_read_back, "G a r a r");
}

static void repeats_show_a_loop_only_on_the_same_tensors(void **state)
{
    (void)state;
    assert_steps(nt_loop_find_by_repeats, "i |a G b |a G b |a G b");
    assert_steps(nt_loop_find_by_repeats, "i a1 G1 b1 a2 G2 b2 a3 G3 b3");
    assert_steps(nt_loop_find_by_repeats, "a");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_read_back_that_recurs_shows_the_loop),
        cmocka_unit_test(a_loop_over_layers_is_told_by_its_first_tensor),
        cmocka_unit_test(a_burst_of_uploads_is_not_the_head),
        cmocka_unit_test(read_backs_with_no_step_between_them_are_no_loop),
        cmocka_unit_test(repeats_show_a_loop_only_on_the_same_tensors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
