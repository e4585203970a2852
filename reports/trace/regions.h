/* Names the tensors that lie inside a flat buffer. */
#ifndef NT_REPORTS_REGIONS_H
#define NT_REPORTS_REGIONS_H

#include "reports/trace/process.h"

/* Names an operand that spans several regions after those that hold its non-finite values. */
void nt_name_by_regions(nt_op *op, nt_operand *operand);

#endif
