#include "tracer/recorder/lineage.h"

#include "tracer/recorder/births.h"
#include "tracer/recorder/encode.h"

void nt_hops_add(nt_hops *hops, nt_op *op)
{
    nt_op **place = &hops->ops[hops->count++ % NT_RECENT_HOPS];
    nt_op_release(*place);
    *place = nt_op_retain(op);
}

static nt_op *find_hop(const nt_hops *hops, uint64_t id)
{
    uint64_t low = hops->count > NT_RECENT_HOPS ? hops->count - NT_RECENT_HOPS : 0;
    uint64_t high = hops->count;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        nt_op *op = hops->ops[middle % NT_RECENT_HOPS];
        if (op->id == id)
            return op;
        if (op->id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static void write_sources(const nt_hops *hops, nt_history *history, nt_file *file,
                          const nt_carry *carry)
{
    for (unsigned i = 0; i < carry->birth_count; i++)
        nt_lineage_write(hops, history, file, carry->births[i]);
    for (unsigned i = 0; i < carry->writer_count; i++) {
        nt_op *writer = find_hop(hops, carry->writers[i].op);
        if (writer)
            nt_lineage_write(hops, history, file, writer);
    }
}

void nt_lineage_write(const nt_hops *hops, nt_history *history, nt_file *file, nt_op *op)
{
    if (op->lineage_written)
        return;
    op->lineage_written = true;
    bool gave_birth = false;
    nt_array_each(operand, &op->operands) {
        gave_birth |= operand->born != 0;
        nt_each_kind(kind, operand->carried)
            write_sources(hops, history, file, &operand->carries[kind]);
    }
    if (gave_birth)
        nt_history_write(history, file, op);
    nt_write_op(file, op, NT_EVIDENCE);
}
