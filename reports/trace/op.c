#include "reports/trace/op.h"

#define BYTES_FOR_AN_OP      192
#define BYTES_FOR_AN_OPERAND 416
#define LARGEST_BLOCK        (64U << 10)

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

/* An op's parts are made together and freed together, so they share a block or a few. */
nt_op *nt_op_new(size_t operands)
{
    nt_op *op = XCNEW(nt_op);
    op->number = NT_NO_NUMBER;
    size_t room = operands ? operands : 1; /* for nt_op_invent_output() */
    size_t block = BYTES_FOR_AN_OP + operands * BYTES_FOR_AN_OPERAND;
    obstack_begin(&op->parts, block < LARGEST_BLOCK ? block : LARGEST_BLOCK);
    op->operands.items = nt_op_allocate(op, room * sizeof(nt_operand));
    return op;
}

void *nt_op_allocate(nt_op *op, size_t bytes)
{
    return memset(obstack_alloc(&op->parts, bytes), 0, bytes);
}

char *nt_op_copy_text(nt_op *op, const char *text)
{
    return obstack_copy0(&op->parts, text, strlen(text));
}

void nt_op_invent_output(nt_op *op, const char *arg, nt_format format)
{
    op->operands.count = 1;
    op->operands.items[0] = (nt_operand){
        .arg = nt_op_copy_text(op, arg), .index = -1, .access = NT_WRITE, .format = format};
}

void nt_op_free(void *pointer)
{
    nt_op *op = pointer;
    obstack_free(&op->parts, NULL);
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
