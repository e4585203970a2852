/* Operands for the tests of the check kernels. */
#include "tests/kernels/operand.h"

#include <stdlib.h>

#include "tests/kernels/cmocka.h"
#include "tests/kernels/reference.h"

operand operand_new(nt_view view, unsigned lead, content kind)
{
    size_t lead_bytes = (size_t)lead * nt_format_bytes(view.format), size = span_bytes(&view);
    operand held = {.view = view, .bytes = malloc(size)};
    assert_non_null(held.bytes);
    fill_view(held.bytes, &view, kind);

    DRIVER(cuMemAlloc, &held.allocation, lead_bytes + size);
    DRIVER(cuMemsetD8, held.allocation, POISON, lead_bytes + size);
    held.view.address = held.allocation + lead_bytes;
    operand_upload(&held);
    return held;
}

void operand_free(operand *held)
{
    DRIVER(cuMemFree, held->allocation);
    free(held->bytes);
}

void operand_put(operand *held, uint64_t offset, uint64_t bits)
{
    put_element(held->bytes, held->view.format, offset, bits);
}

void operand_upload(const operand *held)
{
    DRIVER(cuMemcpyHtoD, held->view.address, held->bytes, span_bytes(&held->view));
}

void assert_stats_of(const operand *held, const nt_stats *found)
{
    nt_stats expected = reference_scan(&held->view, held->bytes);
    assert_same_stats(&held->view, found, &expected);
}

void assert_scans_agree(const operand *operands, unsigned count)
{
    nt_check_job jobs[NT_CHECK_MAX_JOBS];
    for (unsigned index = 0; index < count; index++)
        jobs[index] = (nt_check_job){.kind = NT_JOB_SCAN, .view = operands[index].view};
    device_run(jobs, count);

    for (unsigned index = 0; index < count; index++) {
        nt_change change = device.results[index].change;
        assert_stats_of(&operands[index], &device.results[index].stats);
        assert_int_equal(change.begin | change.end | change.gained | change.kept, 0);
    }
}
