/* Starts the scans of an open inspection: on the host, in a stream, or as nodes of a graph. */
#ifndef NT_SCANS_H
#define NT_SCANS_H

#include "tracer/checker/inspection.h"

/* Scans whatever is due on one side of the real call: before it, inputs and the outputs that must
 * be compared; after it, outputs. */
void nt_scan_operands(nt_inspection *inspection, nt_access side);

/* NULL if memory ran out. */
nt_scan *nt_scan_on_host(const nt_operand *operand);

/* For an output on the host that an open op has finished with. */
void nt_scan_output_early(nt_operand *output);

#endif
