/* This process's file in the trace. */
#ifndef NT_FILE_H
#define NT_FILE_H

#include "tracer/base/map.h"
#include "tracer/core/site.h"
#include "tracer/recorder/json.h"
#include "tracer/recorder/loss_mark.h"
#include "tracer/recorder/settings.h"

/* As the file grows, records are left out from the least needed up. */
typedef enum {
    NT_ROUTINE,
    NT_EVIDENCE,
    NT_ESSENTIAL,
} nt_need;

typedef struct {
    char path[PATH_MAX + 128]; /* empty once it is closed for good */
    char pending[1 << 16];
    size_t pending_size;
    uint64_t size, unwritten;
    nt_map sites, objects; /* that have been written */

    int error;                 /* why it can no longer be written, or 0 */
    uint64_t ops, ops_on_disk; /* that the process has run: so far, and at the last good write */
    nt_loss_mark mark;
} nt_file;

/* Makes the file, under a name that no other has, and writes its first record. */
void nt_file_create(nt_file *file, const nt_settings *settings);

/* Whether a record may be written. If not, it is counted. */
bool nt_file_admits(nt_file *file, nt_need need);

/* Frees the record. */
void nt_file_write(nt_file *file, nt_json *record);

/* Writes the site if it is not yet in the file, and returns its id. */
nt_json *nt_file_cite(nt_file *file, const nt_site *site);

void nt_file_flush(nt_file *file);

/* Says how many ops the process has run, so that they can be counted if the file fails. */
void nt_file_count_ops(nt_file *file, uint64_t ops);

/* If the file has failed and not even a mark can be left, tells the loss on stderr. */
void nt_file_confess(nt_file *file);

#endif
