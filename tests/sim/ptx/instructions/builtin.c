/* The functions that a real driver links into device code: vprintf and __assertfail.
 *
 * Their operands are the local addresses of the call's result, if any, and its arguments. */
#include <stdio.h>

#include "tests/sim/ptx/access.h"
#include "tests/sim/ptx/arena.h"
#include "tests/sim/ptx/error.h"
#include "tests/sim/ptx/instructions/lanes.h"

enum {
    LONGEST_STRING = 1024,
    LONGEST_CONVERSION = 32
};

typedef struct {
    char text[LONGEST_STRING];
} device_string;

/* The values that one thread gave to printf, each aligned to its size. */
typedef struct {
    warp *w;
    unsigned lane;
    uint64_t next;
    uint32_t taken;
} value_list;

static uint8_t *slot(warp *w, const instruction *in, unsigned lane, unsigned position,
                     uint32_t bytes)
{
    return locate(w, lane, operand_row(w, in, position)[lane],
                  (memory_access){SPACE_LOCAL, bytes, bytes, ACCESS_READ});
}

static uint64_t pointer_argument(warp *w, const instruction *in, unsigned lane, unsigned position)
{
    return load_bits(slot(w, in, lane, position, sizeof(uint64_t)), 64);
}

static device_string read_string(warp *w, unsigned lane, uint64_t address)
{
    device_string string = {"(null)"};

    for (size_t i = 0; address && i < sizeof string.text - 1; i++) {
        string.text[i] =
            (char)*locate(w, lane, address + i, (memory_access){SPACE_GENERIC, 1, 1, ACCESS_READ});
        if (string.text[i] == '\0')
            break;
    }
    return string;
}

static uint64_t take_value(value_list *values, uint32_t bytes)
{
    uint64_t address = align_up(values->next, bytes);
    memory_access access = {SPACE_GENERIC, bytes, bytes, ACCESS_READ};

    values->next = address + bytes;
    values->taken++;
    return load_bits(locate(values->w, values->lane, address, access), 8 * bytes);
}

/* `conversion` is one whole specification, such as `%-8lld`. */
static void print_conversion(const char *conversion, value_list *values)
{
    char letter = conversion[strlen(conversion) - 1];

    if (letter == '%')
        putchar('%');
    else if (strchr("aAeEfFgG", letter))
        printf(conversion, f64_value(take_value(values, 8)));
    else if (letter == 's')
        printf(conversion, read_string(values->w, values->lane, take_value(values, 8)).text);
    else if (!strchr("cdiouxXp", letter))
        fputs(conversion, stdout);
    else if (strpbrk(conversion, "lzp"))
        printf(conversion, take_value(values, 8));
    else
        printf(conversion, (uint32_t)take_value(values, 4));
}

static void print_formatted(const char *format, value_list *values)
{
    while (*format) {
        if (*format != '%') {
            putchar(*format++);
            continue;
        }
        char conversion[LONGEST_CONVERSION];
        size_t length = 1 + strspn(format + 1, "-+ #0123456789.hlz");

        length += format[length] != '\0';
        snprintf(conversion, sizeof conversion, "%.*s", (int)length, format);
        print_conversion(conversion, values);
        format += length;
    }
}

HANDLER(print)
{
    FOR_EACH_LANE(lane, lanes) {
        device_string format = read_string(w, lane, pointer_argument(w, in, lane, 1));
        value_list values = {w, lane, pointer_argument(w, in, lane, 2), 0};

        print_formatted(format.text, &values);
        store_bits(slot(w, in, lane, 0, sizeof(uint32_t)), 32, values.taken);
    }
    fflush(stdout);
}

HANDLER(fail_assertion)
{
    unsigned lane = __builtin_ctz(lanes);
    device_string condition = read_string(w, lane, pointer_argument(w, in, lane, 0));
    device_string file = read_string(w, lane, pointer_argument(w, in, lane, 1));
    uint32_t line = (uint32_t)load_bits(slot(w, in, lane, 2, sizeof line), 32);

    ptx_fail(PTX_ASSERT, "%s:%u: Assertion `%s` failed in lane %u", file.text, line, condition.text,
             lane);
}

const form builtin_forms[] = {
    {"vprintf", KIND_NONE, .run = print},
    {"__assertfail", KIND_NONE, .run = fail_assertion},
    {0},
};
