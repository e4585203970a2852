/* Turns an `op` record into an nt_op. */
#include "reports/trace/op.h"

#include "reports/symbols/names.h"
#include "reports/trace/process.h"

const char *const nt_access_names[] = {
    [NT_READ] = "read", [NT_WRITE] = "write", [NT_UPDATE] = "update"};

const char *const nt_coverage_names[] = {
    [NT_UNCHECKED] = "unchecked", [NT_INFERRED] = "inferred", [NT_EXACT] = "exact"};

const char *const nt_phase_names[] = {
    [NT_SETUP] = "setup",
    [NT_FORWARD] = "forward",
    [NT_BACKWARD] = "backward",
    [NT_OPTIMIZER] = "optimizer",
};

const char *const nt_role_names[] = {
    [NT_LOSS] = "loss",
    [NT_PARAMETER] = "parameter",
    [NT_GRADIENT] = "gradient",
    [NT_OPTIMIZER_STATE] = "optimizer-state",
    [NT_MODULE_BUFFER] = "module-buffer",
    [NT_CHECK] = "check",
    [NT_READ_BACK] = "read-back",
    [NT_SAMPLING] = "sampling",
    [NT_DEATH] = "death",
};

static nt_scan *parse_scan(const cJSON *record)
{
    if (!cJSON_IsObject(record))
        return NULL;
    nt_scan *scan = XNEW(nt_scan);
    scan->stats = (nt_stats){
        .elements = nt_integer_field(record, "elements"),
        .non_finite[NT_NAN] = nt_integer_field(record, "nan"),
        .non_finite[NT_POS_INF] = nt_integer_field(record, "pos_inf"),
        .non_finite[NT_NEG_INF] = nt_integer_field(record, "neg_inf"),
        .zeros = nt_integer_field(record, "zeros"),
        .subnormals = nt_integer_field(record, "subnormals"),
        .at_limit = nt_integer_field(record, "at_limit"),
        .min = nt_finite_field(record, "min"),
        .max = nt_finite_field(record, "max"),
    };
    scan->first_bad = nt_integers_field(record, "first_bad");
    scan->last_bad = nt_integers_field(record, "last_bad");
    return scan;
}

static nt_carry *parse_carry(const cJSON *record)
{
    if (!cJSON_IsObject(record))
        return NULL;
    nt_carry *carry = XNEW(nt_carry);
    *carry = (nt_carry){
        .births = nt_integers_field(record, "births"),
        .hops = nt_integer_field(record, "hops"),
        .unwritten = nt_flag_field(record, "unwritten"),
        .suspected = nt_flag_field(record, "suspected"),
        .doubtful = nt_flag_field(record, "doubtful"),
    };
    for (const cJSON *pair = nt_first_item(record, "from"); pair; pair = pair->next) {
        nt_writer writer = {.op = nt_as_integer(cJSON_GetArrayItem(pair, 0)),
                            .operand = nt_as_integer(cJSON_GetArrayItem(pair, 1))};
        NT_APPEND(carry->from, writer);
    }
    return carry;
}

static nt_operand parse_operand(const cJSON *record)
{
    const char *arg = nt_text_field(record, "arg");
    const char *format = nt_text_field(record, "format");
    const cJSON *index = nt_field(record, "index");
    nt_operand operand = {
        .arg = xstrdup(arg ? arg : "?"),
        .name = nt_copy_field(record, "name"),
        .index = nt_is_integer(index) ? (int64_t)nt_as_integer(index) : -1,
        .role = NT_CHOICE_FIELD(record, "role", nt_role_names),
        .access = NT_CHOICE_FIELD(record, "access", nt_access_names),
        .format = format ? nt_format_named(format) : NT_NO_FORMAT,
        .sizes = nt_integers_field(record, "sizes"),
        .strides = nt_integers_field(record, "strides"),
        .buffer = nt_integer_field(record, "buffer"),
        .offset = nt_integer_field(record, "offset"),
        .writer = nt_integer_field(record, "writer"),
        .guessed = nt_flag_field(record, "guessed"),
        .inferred = nt_flag_field(record, "inferred"),
        .blank = nt_flag_field(record, "blank"),
        .pending = nt_flag_field(record, "pending"),
        .before = parse_scan(nt_field(record, "before")),
        .after = parse_scan(nt_field(record, "after")),
        .stale = nt_as_kinds(nt_field(record, "stale")),
        .wrote = nt_as_kinds(nt_field(record, "wrote")),
        .born = nt_as_kinds(nt_field(record, "born")),
    };
    const cJSON *carries = nt_field(record, "carries");
    for (int kind = 0; kind < NT_KIND_COUNT; kind++)
        operand.carries[kind] = parse_carry(nt_field(carries, nt_kind_names[kind]));
    return operand;
}

static void parse_scalars(nt_op *op, const cJSON *scalars)
{
    if (!cJSON_IsObject(scalars))
        return;
    for (const cJSON *item = scalars->child; item; item = item->next) {
        nt_scalar scalar = {0};
        bool numeric = nt_as_number(item, &scalar.value);
        if (!numeric && !cJSON_IsString(item))
            continue;
        scalar.name = xstrdup(item->string);
        scalar.text = numeric ? NULL : xstrdup(item->valuestring);
        NT_APPEND(op->scalars, scalar);
    }
}

nt_op *nt_op_parse(const cJSON *record, nt_process *process, uint64_t line)
{
    uint64_t id = nt_integer_field(record, "id");
    nt_site *site = nt_map_get(&process->sites, nt_integer_field(record, "site"));
    if (!id || !site || !cJSON_IsArray(nt_field(record, "operands")))
        return NULL;

    double number = nt_finite_field(record, "number");
    nt_op *op = XNEW(nt_op);
    *op = (nt_op){
        .process = process,
        .site = site,
        .id = id,
        .line = line,
        .step = (int64_t)nt_integer_field(record, "step"),
        .number = number && number > -0x1p53 && number < 0x1p53 ? (int64_t)number : NT_NO_NUMBER,
        .phase = NT_CHOICE_FIELD(record, "phase", nt_phase_names),
        .micro_batch = nt_integer_field(record, "micro_batch"),
        .nth = nt_integer_field(record, "nth"),
        .coverage = NT_CHOICE_FIELD(record, "coverage", nt_coverage_names),
        .why_unchecked = nt_copy_field(record, "why_unchecked"),
        .unwatched = nt_flag_field(record, "unwatched"),
        .raced = nt_flag_field(record, "raced"),
        .failed = nt_flag_field(record, "failed"),
        .pairwise = nt_flag_field(record, "pairwise"),
    };
    for (const cJSON *item = nt_first_item(record, "operands"); item; item = item->next)
        NT_APPEND(op->operands, parse_operand(item));
    parse_scalars(op, nt_field(record, "scalars"));
    for (const cJSON *item = nt_first_item(record, "inner"); item; item = item->next) {
        if (cJSON_IsString(item))
            NT_APPEND(op->inner, nt_demangle(item->valuestring));
    }
    return op;
}

static void free_scan(nt_scan *scan)
{
    if (!scan)
        return;
    free(scan->first_bad.items);
    free(scan->last_bad.items);
    free(scan);
}

static void free_carry(nt_carry *carry)
{
    if (!carry)
        return;
    free(carry->from.items);
    free(carry->births.items);
    free(carry);
}

static void free_operand(nt_operand *operand)
{
    free(operand->arg);
    free(operand->name);
    free(operand->sizes.items);
    free(operand->strides.items);
    free_scan(operand->before);
    free_scan(operand->after);
    for (int kind = 0; kind < NT_KIND_COUNT; kind++)
        free_carry(operand->carries[kind]);
    free(operand->memo);
}

void nt_op_free(void *pointer)
{
    nt_op *op = pointer;
    for (size_t i = 0; i < op->operands.count; i++)
        free_operand(&op->operands.items[i]);
    for (size_t i = 0; i < op->scalars.count; i++) {
        free(op->scalars.items[i].name);
        free(op->scalars.items[i].text);
    }
    for (size_t i = 0; i < op->inner.count; i++)
        free(op->inner.items[i]);
    free(op->inner.items);
    free(op->operands.items);
    free(op->scalars.items);
    free(op->why_unchecked);
    free(op);
}

bool nt_op_is_finite(const nt_op *op)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        const nt_operand *operand = &op->operands.items[i];
        nt_kinds held = nt_scan_kinds(operand->before) & ~operand->stale;
        if (held || operand->wrote || nt_operand_carried(operand))
            return false;
    }
    return true;
}

bool nt_op_was_scanned(const nt_op *op)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        if (op->operands.items[i].before || op->operands.items[i].after)
            return true;
    }
    return false;
}

const nt_scalar *nt_op_scalar(const nt_op *op, const char *name)
{
    for (size_t i = 0; i < op->scalars.count; i++) {
        if (strcmp(op->scalars.items[i].name, name) == 0)
            return &op->scalars.items[i];
    }
    return NULL;
}

const nt_operand *nt_op_operand(const nt_op *op, const char *arg)
{
    for (size_t i = 0; i < op->operands.count; i++) {
        if (strcmp(op->operands.items[i].arg, arg) == 0)
            return &op->operands.items[i];
    }
    return NULL;
}

bool nt_op_feeds(const nt_op *op, const nt_operand *input, const nt_operand *output)
{
    return !op->pairwise || output->index < 0 || input->index < 0 || input->index == output->index;
}

const char *nt_operand_label(const nt_operand *operand)
{
    return operand->name ? operand->name : operand->arg;
}

nt_kinds nt_operand_carried(const nt_operand *operand)
{
    nt_kinds kinds = 0;
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (operand->carries[kind])
            kinds |= NT_KIND(kind);
    }
    return kinds;
}

bool nt_scan_has_finite(const nt_scan *scan)
{
    uint64_t non_finite = 0;
    for (int kind = 0; kind < NT_KIND_COUNT; kind++)
        non_finite += scan->stats.non_finite[kind];
    return scan->stats.elements > non_finite;
}
