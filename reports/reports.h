/* Reads a trace, finds the origin of each symptom, and renders the result. Needs no CUDA.
 *
 * Not thread-safe. Running out of memory ends the process with a message. */
#ifndef NT_REPORTS_H
#define NT_REPORTS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define NT_TRACE_VERSION 1

typedef struct nt_report nt_report;
typedef struct nt_finding nt_finding;

/* The cause and the remedy, safe for a terminal, with no prefix and no final newline. */
typedef struct {
    char message[1024];
} nt_error;

typedef enum {
    NT_UNOBSERVED,
    NT_CLEAN,
    NT_WARNING,
    NT_CRASH,
    NT_FAULT,
} nt_verdict;

/* Reading. `report` opens and finishes; `run` opens, polls while the program lives, and finishes.
 */

/* Returns NULL if `folder` is not a folder that can be read. It may still be empty. */
nt_report *nt_report_open(const char *folder, nt_error *error);

/* Has `tell` called now and then during each read, and at its end, when `done` equals `total`. */
typedef void nt_progress(uint64_t done_bytes, uint64_t total_bytes);
void nt_report_on_progress(nt_report *report, nt_progress *tell);

/* Takes in new files and new whole lines. Fails on a newer version or a file that cannot be read.
 */
bool nt_report_poll(nt_report *report, nt_error *error);

/* Polls a last time and judges what was waiting for more. Also fails if there is no trace at all,
 * not even run.jsonl. Write the `exit` record first: its hint explains an `unobserved` verdict. */
bool nt_report_finish(nt_report *report, nt_error *error);

/* Whether a process that has been seen has yet to end its file. */
bool nt_report_awaits_processes(const nt_report *report);

void nt_report_close(nt_report *report);

/* Before nt_report_finish(), only NT_FAULT is final. */
nt_verdict nt_report_verdict(const nt_report *report);
const char *nt_verdict_name(nt_verdict verdict);

/* Whether a verdict should fail a job. A fault or a crash always does; `also` is a set of other
 * verdicts, with bit `1 << verdict` for each. */
static inline bool nt_verdict_fails(nt_verdict verdict, unsigned also)
{
    return verdict == NT_FAULT || verdict == NT_CRASH || (also >> verdict & 1);
}

/* Has the formats for CI show this set of verdicts as failures too. */
void nt_report_fail_on(nt_report *report, unsigned also);

/* The next fault that this function has not yet returned, or NULL. The report owns it. */
const nt_finding *nt_report_next_alert(nt_report *report);

/* Appends a `symbol` record to run.jsonl for each frame that lacks one, so that the trace reads the
 * same after a rebuild or on another machine. */
bool nt_report_save_symbols(nt_report *report, nt_error *error);

/* Rendering. Text is coloured if `out` is a terminal and NO_COLOR is not set. The caller checks
 * `out` for errors. */

/* One finding and its evidence, while the program runs. */
void nt_render_alert(nt_report *report, const nt_finding *finding, FILE *out);

/* The last word of `run`: short, and it does not repeat in full what nt_report_next_alert() gave.
 */
void nt_render_summary(nt_report *report, FILE *out);

/* A format of `nantrace report`, for a finished report. */
typedef struct {
    const char *name;
    void (*render)(nt_report *report, FILE *out);
} nt_renderer;

extern const nt_renderer nt_renderers[];                /* the default first; ends with {NULL} */
const nt_renderer *nt_renderer_named(const char *name); /* NULL if there is none */

#define NT_DEFAULT_STEP (-2) /* the first finding's step, else the first */
#define NT_SETUP_STEP   (-1) /* what ran before step 0 */

/* `nantrace replay`: one step of a finished report, op by op. `module` is a glob, or NULL for all.
 * Fails, having written nothing, if the step was not recorded or nothing matches. */
bool nt_render_step(nt_report *report, int64_t step, const char *module, FILE *out,
                    nt_error *error);

#endif
