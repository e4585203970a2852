/* What a report says of a job's ranks. docs/ranks.md has the rules. */
#ifndef NT_RANKS_H
#define NT_RANKS_H

#include "reports/report.h"

/* In triage.c: judges each file that the reader put off by itself, and has those read in full that
 * tell something new. Of the others only totals are kept. */
bool nt_triage_ranks(nt_report *report, nt_error *error);

/* In census.c: sentences on the ranks that are missing, were restarted, were cut short or were only
 * counted. Each is empty if there are none. */
nt_phrase nt_say_missing_ranks(const nt_trace *trace);
nt_phrase nt_say_restarts(const nt_trace *trace);
nt_phrase nt_say_cut_ranks(const nt_trace *trace);
nt_phrase nt_say_counted_ranks(const nt_trace *trace);

void nt_sort_ranks(nt_integers *ranks); /* and drops repeats */

/* Sorted ranks as "rank 3", or "ranks 0-2, 5 and 12 more". */
nt_phrase nt_say_ranks(const nt_integers *ranks);

/* In devices.c: once all findings are made, completes their victims and looks for a bad device. */
void nt_compare_ranks(nt_findings *findings, const nt_trace *trace);

/* "GPU 0, NVIDIA H100, GPU-8d1c..."; empty unless the process used just one. */
nt_phrase nt_say_gpu(const nt_process *process);

#endif
