/* Reads the input as a suppressions file, and matches its entries against a site. */
#include "reports/suppress/suppressions.h"

#include "tests/fuzz/rig.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const nt_site site = {
        .name = "at::native::scale<float>", .stem = "scale", .module = "blocks.0.attn"};
    nt_error error;
    nt_suppressions entries = {0};
    if (nt_suppressions_read(&entries, rig_write("nantrace.supp", data, size), &error))
        nt_suppression_for(&entries, &site, NT_OVERFLOW);
    nt_suppressions_free(&entries);
    return 0;
}
