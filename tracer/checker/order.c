#include "tracer/checker/order.h"

#include "tracer/base/cache.h"

#define RECENT 64

/* What an op touches, apart from the op: the recorder goes on to change its operands. */
#define MAX_TOUCHES 16

typedef struct {
    uint64_t buffer;
    nt_span bytes;
    bool writes;
} touch;

typedef struct {
    nt_op *op;
    touch touches[MAX_TOUCHES];
    unsigned touch_count;
} recent_op;

static recent_op recent[RECENT];
static uint64_t op_count;
static nt_order host;

/* Clears the bits that newer ops have taken over. */
static void bring_up_to_date(nt_order *order)
{
    if (order->as_of == op_count)
        return;
    if (op_count - order->as_of >= RECENT)
        *order = (nt_order){.as_of = op_count};
    for (; order->as_of < op_count; order->as_of++)
        order->follows &= ~(UINT64_C(1) << order->as_of % RECENT);
}

void nt_order_join(nt_order *later, nt_order *earlier)
{
    bring_up_to_date(later);
    bring_up_to_date(earlier);
    later->follows |= earlier->follows;
}

void nt_order_host_waited(nt_order *point)
{
    nt_order_join(&host, point);
}

static bool conflict(const recent_op *one, const recent_op *other)
{
    for (const touch *a = one->touches; a < one->touches + one->touch_count; a++) {
        for (const touch *b = other->touches; b < other->touches + other->touch_count; b++) {
            if (a->buffer == b->buffer && (a->writes || b->writes) &&
                nt_spans_overlap(a->bytes, b->bytes))
                return true;
        }
    }
    return false;
}

static void remember(recent_op *entry, nt_op *op)
{
    nt_op_release(entry->op);
    entry->op = nt_op_retain(op);
    entry->touch_count = 0;
    nt_array_each(operand, &op->operands) {
        if (operand->buffer && entry->touch_count < MAX_TOUCHES)
            entry->touches[entry->touch_count++] =
                (touch){operand->buffer, operand->bytes, operand->access & NT_WRITE};
    }
}

void nt_order_enter(nt_order *stream, nt_op *op)
{
    nt_order_join(stream, &host);
    unsigned place = op_count++ % RECENT;
    remember(&recent[place], op);
    nt_prefetch_for_writing(recent[op_count % RECENT].op, 1); /* it is released next time */
    stream->follows |= UINT64_C(1) << place;
    stream->as_of = op_count;

    for (uint64_t unordered = ~stream->follows; unordered; unordered &= unordered - 1) {
        const recent_op *other = &recent[__builtin_ctzll(unordered)];
        if (other->op && conflict(&recent[place], other)) {
            op->raced = true;
            other->op->raced = true;
        }
    }
}
