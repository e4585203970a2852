/* Which ops are taken to race. */
#include "tests/kernels/cmocka.h"
#include "tracer/checker/order.h"

#define REMEMBERED_OPS 64

static const nt_site site;
static uint64_t buffer; /* a new one for each test, since recent ops are remembered */

static int next_buffer(void **state)
{
    (void)state;
    buffer++;
    return 0;
}

/* The op lasts for as long as it is remembered. */
static const nt_op *enter_at(nt_order *stream, nt_access access, nt_span bytes)
{
    nt_op *op = nt_op_new(&site);
    nt_op_add(op, &(nt_operand){.access = access, .buffer = buffer, .bytes = bytes});
    nt_order_enter(stream, op);

    op->references--;
    return op;
}

static const nt_op *enter(nt_order *stream, nt_access access)
{
    return enter_at(stream, access, (nt_span){0, 100});
}

static void one_stream_never_races_with_itself(void **state)
{
    (void)state;
    nt_order stream = {0};
    for (int i = 0; i < 3 * REMEMBERED_OPS; i++)
        assert_false(enter(&stream, NT_UPDATE)->raced);
}

static void a_race_takes_a_write_and_shared_bytes_and_marks_both_ops(void **state)
{
    (void)state;
    nt_order one = {0}, other = {0};
    const nt_op *reader = enter(&one, NT_READ);
    assert_false(enter(&other, NT_READ)->raced);
    assert_false(enter_at(&other, NT_WRITE, (nt_span){100, 200})->raced);
    assert_false(reader->raced);
    assert_true(enter_at(&other, NT_WRITE, (nt_span){99, 100})->raced);
    assert_true(reader->raced);
}

static void an_event_orders_only_what_came_before_it(void **state)
{
    (void)state;
    nt_order writer = {0}, reader = {0}, event = {0};
    enter(&writer, NT_WRITE);
    nt_order_join(&event, &writer);
    enter_at(&writer, NT_WRITE, (nt_span){100, 200});
    nt_order_join(&reader, &event);
    assert_false(enter(&reader, NT_READ)->raced);
    assert_true(enter_at(&reader, NT_READ, (nt_span){100, 200})->raced);
}

static void a_wait_of_the_host_orders_every_stream(void **state)
{
    (void)state;
    nt_order writer = {0}, reader = {0};
    enter(&writer, NT_WRITE);
    nt_order_host_waited(&writer);
    assert_false(enter(&reader, NT_READ)->raced);
}

static void an_old_event_does_not_order_the_op_that_took_its_place(void **state)
{
    (void)state;
    nt_order writer = {0}, reader = {0}, event = {0};
    enter(&writer, NT_WRITE);
    nt_order_join(&event, &writer);
    for (int i = 1; i < REMEMBERED_OPS; i++)
        enter(&writer, NT_READ);
    enter(&writer, NT_WRITE);
    nt_order_join(&reader, &event);
    assert_true(enter(&reader, NT_READ)->raced);
}

#define TEST(function) cmocka_unit_test_setup(function, next_buffer)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(one_stream_never_races_with_itself),
        TEST(a_race_takes_a_write_and_shared_bytes_and_marks_both_ops),
        TEST(an_event_orders_only_what_came_before_it),
        TEST(a_wait_of_the_host_orders_every_stream),
        TEST(an_old_event_does_not_order_the_op_that_took_its_place),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
