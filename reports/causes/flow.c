/* Steps from an operand to the op that wrote it or the next that read it, among those in memory. */
#include "reports/causes/flow.h"

/* A value's reader is looked for among this many of the ops that follow. */
#define FARTHEST_READER 4096
#define LONGEST_WAY_IN  64

const nt_operand *nt_next_input(const nt_op *op, const nt_operand *output, const nt_operand *last)
{
    for (size_t i = last ? last - op->operands.items + 1 : 0; i < op->operands.count; i++) {
        const nt_operand *input = &op->operands.items[i];
        if (input->before && input->access != NT_WRITE && nt_op_feeds(op, input, output))
            return input;
    }
    return NULL;
}

const nt_operand *nt_input_named(nt_use output, const char *arg)
{
    nt_each_input(input, output.op, output.operand) {
        if (strcmp(input->arg, arg) == 0)
            return input;
    }
    return NULL;
}

const nt_operand *nt_widest_input(nt_use output)
{
    const nt_operand *widest = NULL;
    nt_each_input(input, output.op, output.operand) {
        if (nt_format_is_float(input->format) &&
            (!widest || nt_scan_magnitude(input->before) > nt_scan_magnitude(widest->before)))
            widest = input;
    }
    return widest;
}

nt_use nt_writer_of(nt_use input)
{
    const nt_operand *read = input.operand;
    const nt_op *op =
        read->writer < input.op->id ? nt_process_op(input.op->process, read->writer) : NULL;
    nt_use writer = {0};
    for (size_t i = 0; op && i < op->operands.count; i++) {
        const nt_operand *output = &op->operands.items[i];
        if (output->access != NT_READ && output->buffer == read->buffer &&
            (!writer.op || output->offset == read->offset))
            writer = (nt_use){op, output};
    }
    return writer;
}

nt_use nt_first_reader_of(nt_use output)
{
    uint64_t id = output.op->id;
    const nt_op *op;
    for (int n = 0; n < FARTHEST_READER && (op = nt_map_next(&output.op->process->ops, &id)); n++) {
        for (size_t i = 0; i < op->operands.count; i++) {
            const nt_operand *input = &op->operands.items[i];
            if (input->buffer == output.operand->buffer && nt_operand_carried(input))
                return (nt_use){op, input};
        }
    }
    return (nt_use){0};
}

nt_use nt_passed_on_by(nt_use input)
{
    for (size_t i = 0; input.op && i < input.op->operands.count; i++) {
        const nt_operand *output = &input.op->operands.items[i];
        if (output->wrote && nt_op_feeds(input.op, input.operand, output))
            return (nt_use){input.op, output};
    }
    return (nt_use){0};
}

nt_use nt_next_use(nt_use use)
{
    nt_use output = use.operand->wrote ? (nt_use){0} : nt_passed_on_by(use);
    return output.op ? output : nt_first_reader_of(use);
}

nt_use nt_entry_to_model(nt_use use)
{
    for (int hops = 0; use.op && hops < LONGEST_WAY_IN; hops++) {
        if (use.op->site->in_module)
            return use;
        use = nt_next_use(use);
    }
    return (nt_use){0};
}

static nt_identity own_identity(nt_use use)
{
    const nt_operand *operand = use.operand;
    const nt_regions *regions =
        operand->name ? NULL : nt_map_get(&use.op->process->regions, operand->buffer);
    for (size_t i = 0; regions && i < regions->count; i++) {
        const nt_region *region = &regions->items[i];
        if (operand->offset - region->offset < region->bytes && nt_role_is_lasting(region->role))
            return (nt_identity){region->name, region->role};
    }
    return (nt_identity){operand->name, operand->role};
}

nt_identity nt_identity_of(nt_use use)
{
    nt_identity identity = own_identity(use);
    if (identity.name || identity.role || use.operand->access != NT_READ)
        return identity;
    nt_use cast = nt_writer_of(use);
    const nt_operand *source =
        cast.op && nt_op_is(cast.op, NT_OPS(COPY)) ? nt_widest_input(cast) : NULL;
    return source ? own_identity((nt_use){cast.op, source}) : identity;
}

const char *nt_label_of(nt_use use)
{
    const char *name = nt_identity_of(use).name;
    return name ? name : use.operand->arg;
}

nt_use nt_destination_of(nt_use use)
{
    for (int hops = 0; use.op && hops < LONGEST_WAY_IN; hops++) {
        if (nt_role_is_lasting(nt_identity_of(use).role))
            return use;
        if (!nt_op_is(use.op, NT_OPS(COPY) | NT_OPS(GATHER)))
            break;
        use = nt_next_use(use);
    }
    return (nt_use){0};
}
