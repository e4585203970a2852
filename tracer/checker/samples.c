#include "tracer/checker/samples.h"

#include "tracer/core/buffers.h"

static _Atomic uint64_t first_storage_of_step;

void nt_samples_begin_step(void)
{
    first_storage_of_step = nt_buffer_new_id();
}

bool nt_storage_outlives_step(uint64_t id)
{
    return id < first_storage_of_step;
}

static bool is_lasting(const nt_operand *operand)
{
    if (operand->role == NT_NO_ROLE)
        return nt_storage_outlives_step(operand->buffer);
    return operand->role == NT_ROLE_PARAMETER || operand->role == NT_ROLE_MODULE_BUFFER;
}

bool nt_sample_is_wanted(const nt_operand *operand, const nt_view *view)
{
    return operand->access == NT_UPDATE && operand->in_storage && view->rank == 0 &&
           (operand->format == NT_FP16 || operand->format == NT_BF16) && is_lasting(operand);
}

void nt_sample_on_host(const nt_view *view, nt_scan *scan)
{
    const uint16_t *elements = (const uint16_t *)(uintptr_t)view->address;
    for (unsigned index = 0; index < NT_SAMPLE_SIZE; index++)
        scan->sample.bits[index] = nt_sample_element(elements, view->run, index);
    scan->has_sample = true;
}
