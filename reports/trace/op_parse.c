/* Turns an `op` record into an nt_op. Reading a trace is mostly this, so each object is walked
 * once, and a table says what to do with each of its fields. */
#include "reports/symbols/names.h"
#include "reports/trace/op.h"
#include "reports/trace/process.h"

/* Stores a value. One of the wrong type, or out of range, reads as empty. */
typedef void taker(nt_op *op, const cJSON *value, void *place);

typedef struct {
    const char *name;
    taker *take;
    size_t offset;
} field;

/* `count` if there is none. A table is in the order in which fields are written, so the search
 * starts after the last match. */
static size_t find_field(const cJSON *item, const field *fields, size_t count, size_t last_match)
{
    for (size_t tried = 0, index = last_match; tried < count; tried++) {
        index = index + 1 < count ? index + 1 : 0;
        if (nt_is_named(item, fields[index].name))
            return index;
    }
    return count;
}

/* Of two fields with one name the first counts, as in nt_field(). A table has at most 64. */
static void take_fields(nt_op *op, const cJSON *record, const field *fields, size_t count,
                        void *target)
{
    uint64_t taken = 0;
    size_t index = count;
    for (const cJSON *item = nt_fields_of(record); item; item = item->next) {
        index = find_field(item, fields, count, index);
        if (index == count || taken & 1ULL << index)
            continue;
        taken |= 1ULL << index;
        fields[index].take(op, item, (char *)target + fields[index].offset);
    }
}

static void *room_for_items(nt_op *op, const cJSON *container, size_t item_size)
{
    return nt_op_allocate(op, cJSON_GetArraySize(container) * item_size);
}

#define TAKER(name, type, conversion)                                                              \
    static void name(nt_op *op, const cJSON *value, void *place)                                   \
    {                                                                                              \
        (void)op;                                                                                  \
        *(type *)place = (conversion); /* NOLINT(bugprone-macro-parentheses) */                    \
    }

TAKER(take_flag, bool, cJSON_IsTrue(value))
TAKER(take_integer, uint64_t, nt_as_integer(value))
TAKER(take_finite, double, nt_as_finite(value))
TAKER(take_kinds, nt_kinds, nt_as_kinds(value))
TAKER(take_index, int64_t, nt_is_integer(value) ? (int64_t)nt_as_integer(value) : -1)
TAKER(take_format, nt_format, nt_format_named(nt_as_text(value)))
TAKER(take_role, nt_role, NT_AS_CHOICE(value, nt_role_names))
TAKER(take_access, nt_access, NT_AS_CHOICE(value, nt_access_names))
TAKER(take_phase, nt_phase, NT_AS_CHOICE(value, nt_phase_names))
TAKER(take_coverage, nt_coverage, NT_AS_CHOICE(value, nt_coverage_names))

static void take_text(nt_op *op, const cJSON *value, void *place)
{
    const char *text = nt_as_text(value);
    if (text)
        *(char **)place = nt_op_copy_text(op, text);
}

static void take_integers(nt_op *op, const cJSON *list, void *place)
{
    nt_integers integers = {.items = room_for_items(op, list, sizeof(uint64_t))};
    for (const cJSON *item = nt_items_of(list); item; item = item->next)
        integers.items[integers.count++] = nt_as_integer(item);
    *(nt_integers *)place = integers;
}

static const field scan_fields[] = {
    {"elements", take_integer, offsetof(nt_scan, stats.elements)},
    {"nan", take_integer, offsetof(nt_scan, stats.non_finite[NT_NAN])},
    {"pos_inf", take_integer, offsetof(nt_scan, stats.non_finite[NT_POS_INF])},
    {"neg_inf", take_integer, offsetof(nt_scan, stats.non_finite[NT_NEG_INF])},
    {"zeros", take_integer, offsetof(nt_scan, stats.zeros)},
    {"subnormals", take_integer, offsetof(nt_scan, stats.subnormals)},
    {"at_limit", take_integer, offsetof(nt_scan, stats.at_limit)},
    {"min", take_finite, offsetof(nt_scan, stats.min)},
    {"max", take_finite, offsetof(nt_scan, stats.max)},
    {"first_bad", take_integers, offsetof(nt_scan, first_bad)},
    {"last_bad", take_integers, offsetof(nt_scan, last_bad)},
};

static void take_scan(nt_op *op, const cJSON *record, void *place)
{
    if (!cJSON_IsObject(record))
        return;
    nt_scan *scan = *(nt_scan **)place = nt_op_allocate(op, sizeof *scan);
    take_fields(op, record, scan_fields, NT_COUNT(scan_fields), scan);
}

static void take_writers(nt_op *op, const cJSON *pairs, void *place)
{
    nt_writers writers = {.items = room_for_items(op, pairs, sizeof(nt_writer))};
    for (const cJSON *pair = nt_items_of(pairs); pair; pair = pair->next) {
        writers.items[writers.count++] =
            (nt_writer){.op = nt_as_integer(cJSON_GetArrayItem(pair, 0)),
                        .operand = nt_as_integer(cJSON_GetArrayItem(pair, 1))};
    }
    *(nt_writers *)place = writers;
}

static const field carry_fields[] = {
    {"from", take_writers, offsetof(nt_carry, from)},
    {"births", take_integers, offsetof(nt_carry, births)},
    {"hops", take_integer, offsetof(nt_carry, hops)},
    {"unwritten", take_flag, offsetof(nt_carry, unwritten)},
    {"suspected", take_flag, offsetof(nt_carry, suspected)},
    {"doubtful", take_flag, offsetof(nt_carry, doubtful)},
};

static void take_carries(nt_op *op, const cJSON *by_kind, void *place)
{
    nt_carry **carries = place;
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        const cJSON *record = nt_field(by_kind, nt_kind_names[kind]);
        if (!cJSON_IsObject(record))
            continue;
        carries[kind] = nt_op_allocate(op, sizeof(nt_carry));
        take_fields(op, record, carry_fields, NT_COUNT(carry_fields), carries[kind]);
    }
}

static const field operand_fields[] = {
    {"arg", take_text, offsetof(nt_operand, arg)},
    {"index", take_index, offsetof(nt_operand, index)},
    {"name", take_text, offsetof(nt_operand, name)},
    {"role", take_role, offsetof(nt_operand, role)},
    {"access", take_access, offsetof(nt_operand, access)},
    {"buffer", take_integer, offsetof(nt_operand, buffer)},
    {"offset", take_integer, offsetof(nt_operand, offset)},
    {"format", take_format, offsetof(nt_operand, format)},
    {"guessed", take_flag, offsetof(nt_operand, guessed)},
    {"sizes", take_integers, offsetof(nt_operand, sizes)},
    {"strides", take_integers, offsetof(nt_operand, strides)},
    {"inferred", take_flag, offsetof(nt_operand, inferred)},
    {"blank", take_flag, offsetof(nt_operand, blank)},
    {"pending", take_flag, offsetof(nt_operand, pending)},
    {"before", take_scan, offsetof(nt_operand, before)},
    {"after", take_scan, offsetof(nt_operand, after)},
    {"writer", take_integer, offsetof(nt_operand, writer)},
    {"carries", take_carries, offsetof(nt_operand, carries)},
    {"stale", take_kinds, offsetof(nt_operand, stale)},
    {"wrote", take_kinds, offsetof(nt_operand, wrote)},
    {"born", take_kinds, offsetof(nt_operand, born)},
};

static void take_operands(nt_op *op, const cJSON *list)
{
    for (const cJSON *record = list->child; record; record = record->next) {
        nt_operand *operand = &op->operands.items[op->operands.count++];
        operand->index = -1;
        take_fields(op, record, operand_fields, NT_COUNT(operand_fields), operand);
        if (!operand->arg)
            operand->arg = nt_op_copy_text(op, "?");
    }
}

static void take_scalars(nt_op *op, const cJSON *record, void *place)
{
    nt_scalars scalars = {.items = room_for_items(op, record, sizeof(nt_scalar))};
    for (const cJSON *item = nt_fields_of(record); item; item = item->next) {
        nt_scalar scalar = {0};
        bool numeric = nt_as_number(item, &scalar.value);
        if (!numeric && !cJSON_IsString(item))
            continue;
        scalar.name = nt_op_copy_text(op, item->string);
        scalar.text = numeric ? NULL : nt_op_copy_text(op, item->valuestring);
        scalars.items[scalars.count++] = scalar;
    }
    *(nt_scalars *)place = scalars;
}

static void take_inner(nt_op *op, const cJSON *list, void *place)
{
    nt_inner_names names = {.items = room_for_items(op, list, sizeof(char *))};
    for (const cJSON *item = nt_items_of(list); item; item = item->next) {
        if (!cJSON_IsString(item))
            continue;
        char *name = nt_demangle(item->valuestring);
        names.items[names.count++] = nt_op_copy_text(op, name);
        free(name);
    }
    *(nt_inner_names *)place = names;
}

static int64_t as_step_number(const cJSON *value)
{
    double number = nt_as_finite(value);
    return number && number > -0x1p53 && number < 0x1p53 ? (int64_t)number : NT_NO_NUMBER;
}

TAKER(take_step_number, int64_t, as_step_number(value))

static const field op_fields[] = {
    {"step", take_integer, offsetof(nt_op, step)},
    {"number", take_step_number, offsetof(nt_op, number)},
    {"phase", take_phase, offsetof(nt_op, phase)},
    {"micro_batch", take_integer, offsetof(nt_op, micro_batch)},
    {"nth", take_integer, offsetof(nt_op, nth)},
    {"inner", take_inner, offsetof(nt_op, inner)},
    {"coverage", take_coverage, offsetof(nt_op, coverage)},
    {"why_unchecked", take_text, offsetof(nt_op, why_unchecked)},
    {"unwatched", take_flag, offsetof(nt_op, unwatched)},
    {"raced", take_flag, offsetof(nt_op, raced)},
    {"failed", take_flag, offsetof(nt_op, failed)},
    {"pairwise", take_flag, offsetof(nt_op, pairwise)},
    {"scalars", take_scalars, offsetof(nt_op, scalars)},
};

nt_op *nt_op_parse(const cJSON *record, nt_process *process, uint64_t line)
{
    uint64_t id = nt_integer_field(record, "id");
    nt_site *site = nt_map_get(&process->sites, nt_integer_field(record, "site"));
    const cJSON *operands = nt_field(record, "operands");
    if (!id || !site || !cJSON_IsArray(operands))
        return NULL;

    nt_op *op = nt_op_new(cJSON_GetArraySize(operands));
    op->process = process;
    op->site = site;
    op->id = id;
    op->line = line;
    take_fields(op, record, op_fields, NT_COUNT(op_fields), op);
    take_operands(op, operands);
    return op;
}
