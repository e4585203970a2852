/* Moves suppressed findings out of a report, and back. */
#include "reports/suppress/suppressions.h"

void nt_suppress(const nt_suppressions *entries, nt_findings *findings, nt_suppressed *suppressed)
{
    size_t kept = 0;
    for (size_t i = 0; i < findings->findings.count; i++) {
        nt_finding *finding = findings->findings.items[i];
        const nt_suppression *entry =
            nt_suppression_for(entries, finding->origin.op->site, finding->diagnosis.cause);
        if (entry)
            NT_APPEND(*suppressed, ((nt_suppressed_finding){finding, entry, kept}));
        else
            findings->findings.items[kept++] = finding;
    }
    findings->findings.count = kept;
}

void nt_restore_suppressed(nt_suppressed *suppressed, nt_findings *findings)
{
    while (suppressed->count) {
        const nt_suppressed_finding *last = &suppressed->items[--suppressed->count];
        nt_insert_finding(findings, last->place, last->finding);
    }
}

size_t nt_suppression_uses(const nt_suppression *entry, const nt_suppressed *suppressed)
{
    size_t uses = 0;
    for (size_t i = 0; i < suppressed->count; i++)
        uses += suppressed->items[i].entry == entry;
    return uses;
}
