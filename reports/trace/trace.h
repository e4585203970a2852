/* A trace folder, read as it grows. */
#ifndef NT_REPORTS_TRACE_H
#define NT_REPORTS_TRACE_H

#include <sys/types.h>

#include "reports/base/words.h"
#include "reports/trace/losses.h"
#include "reports/trace/process.h"

/* How many finite ops stay in memory, over all processes, in case a later record cites one. */
#define NT_WINDOW 8192

/* How many ranks are read as they come. The others are put off to the end, to bound memory. */
#define NT_FOLLOWED_RANKS 32

typedef struct {
    char *path;
    off_t offset;        /* of the first line not yet read */
    uint64_t line;       /* lines read */
    uint64_t records;    /* of a known type */
    nt_process *process; /* NULL for run.jsonl */
    bool foreign;        /* some other program's JSON Lines */
    bool torn;
    bool vanished; /* while the trace was being followed */
    bool put_off;  /* only its first record has been read */

    uint64_t damaged, first_damaged; /* how many lines, and the number of the first */
} nt_trace_file;

/* What run.jsonl says. */
typedef struct {
    const nt_trace_file *file; /* NULL if there is none */
    char *hint;
    bool stopped;
    uint64_t signal;
    cJSON *reproducer; /* that record; may be NULL */
} nt_run;

/* Told of records as they are read. */
typedef struct {
    void *context;
    void (*op_read)(void *context, nt_op *op); /* set its `kept` to hold on to it */
    void (*reached)(void *context, nt_way *way);
    void (*step_ended)(void *context, nt_process *process, const nt_step *step);
} nt_listener;

typedef struct {
    char *folder; /* NULL for a trace of one file */
    nt_listener listener;
    NT_LIST(nt_trace_file *) files;
    nt_map files_by_name;
    nt_integers followed_ranks;
    NT_LIST(nt_process *) processes;
    nt_run run;
    nt_losses losses;
    nt_symbols *symbols;

    struct {
        nt_progress *tell; /* may be NULL */
        uint64_t done, total;
    } progress;

    nt_op *window[NT_WINDOW];
    size_t window_next;
} nt_trace;

nt_trace *nt_trace_open(const char *folder, nt_listener listener, nt_error *error);
nt_trace *nt_trace_open_file(const char *path, nt_listener listener);
void nt_trace_close(nt_trace *trace);

/* In files.c: adds the folder's new files; or those of its sub-folders, if it has none. */
bool nt_trace_find_files(nt_trace *trace, nt_error *error);
void nt_trace_add_file(nt_trace *trace, const char *path);

/* Reads what is new. If `last`, a line that lacks its end is not waited for. */
bool nt_trace_read(nt_trace *trace, bool last, nt_error *error);

/* Reads a process's ops again. `visit` owns each, and the process does not hold it. */
bool nt_trace_revisit(nt_process *process, void (*visit)(void *context, nt_op *op), void *context,
                      nt_error *error);

const nt_trace_file *nt_trace_file_at(const nt_trace *trace, const char *path); /* may be NULL */

nt_totals nt_trace_totals(const nt_trace *trace); /* lost ops count as dropped */
uint64_t nt_trace_ops_lost(const nt_trace *trace, const nt_lost_file *loss);

typedef enum {
    NT_RECORD_TAKEN,
    NT_RECORD_UNKNOWN,
    NT_RECORD_DAMAGED,
    NT_RECORD_TOO_NEW,
} nt_record_outcome;

/* Takes in the record on the file's current line. */
nt_record_outcome nt_take_record(nt_trace *trace, nt_trace_file *file, const cJSON *record);

#endif
