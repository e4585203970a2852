/* Splits a trace's files into records. No file stays open: there may be thousands. */
#include "reports/trace/trace.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "reports/trace/lines.h"

#define PROGRESS_BYTES (4 << 20)

static void note_damage(nt_trace_file *file)
{
    if (file->damaged++ == 0)
        file->first_damaged = file->line;
}

static bool take_line(nt_trace *trace, nt_trace_file *file, nt_lines *lines, nt_error *error)
{
    const cJSON *record = nt_lines_parse(lines);
    nt_record_outcome outcome =
        cJSON_IsObject(record) ? nt_take_record(trace, file, record) : NT_RECORD_DAMAGED;
    double version = nt_finite_field(record, "version");

    if (outcome == NT_RECORD_TOO_NEW)
        return nt_fail(error,
                       "%s is a version %g trace, and this nantrace reads up to version %d; "
                       "read it with a newer nantrace",
                       file->path, version, NT_TRACE_VERSION);
    if (outcome == NT_RECORD_DAMAGED && !lines->whole)
        file->torn = true;
    else if (outcome == NT_RECORD_DAMAGED)
        note_damage(file);
    else if (outcome == NT_RECORD_UNKNOWN && !file->records && !file->damaged)
        file->foreign = true;
    return true;
}

static void begin_progress(nt_trace *trace)
{
    trace->progress.done = trace->progress.total = 0;
    for (size_t i = 0; trace->progress.tell && i < trace->files.count; i++) {
        const nt_trace_file *file = trace->files.items[i];
        struct stat status;
        if (stat(file->path, &status) == 0 && status.st_size > file->offset)
            trace->progress.total += status.st_size - file->offset;
    }
}

static void make_progress(nt_trace *trace, uint64_t bytes)
{
    uint64_t before = trace->progress.done, done = trace->progress.done += bytes;
    if (done < trace->progress.total && done / PROGRESS_BYTES != before / PROGRESS_BYTES)
        trace->progress.tell(done, trace->progress.total);
}

static bool follows_rank(nt_trace *trace, uint64_t rank)
{
    for (size_t i = 0; i < trace->followed_ranks.count; i++) {
        if (trace->followed_ranks.items[i] == rank)
            return true;
    }
    if (trace->followed_ranks.count == NT_FOLLOWED_RANKS)
        return false;
    NT_APPEND(trace->followed_ranks, rank);
    return true;
}

static bool take_lines(nt_trace *trace, nt_trace_file *file, nt_lines *lines, bool last,
                       nt_error *error)
{
    while (!file->foreign && !file->put_off && nt_lines_next(lines) && (last || lines->whole)) {
        bool is_first = !file->line;
        file->line = lines->place.lines;
        if (!take_line(trace, file, lines, error))
            return false;
        if (is_first && file->process)
            file->put_off = !follows_rank(trace, file->process->rank);
        make_progress(trace, lines->place.bytes - file->offset);
        file->offset = (off_t)lines->place.bytes;
    }
    file->torn |= last && lines->state == NT_LINES_TORN;
    if (last && lines->state == NT_LINES_CORRUPT) {
        file->line++;
        note_damage(file);
    }
    return true;
}

static bool read_file(nt_trace *trace, nt_trace_file *file, bool last, nt_error *error)
{
    struct stat status;
    if (file->foreign || file->put_off || file->vanished)
        return true;
    if (!last && stat(file->path, &status) == 0 && status.st_size == file->offset)
        return true;

    nt_lines lines;
    if (!nt_lines_open(&lines, file->path, (nt_lines_place){file->offset, file->line}, error)) {
        file->vanished = access(file->path, F_OK) != 0;
        return file->vanished;
    }
    bool taken = take_lines(trace, file, &lines, last, error);
    nt_error second;
    return nt_lines_close(&lines, taken ? error : &second) && taken;
}

/* Marks the files of processes that were killed before their first record was whole. */
static bool find_stillborn_files(nt_trace *trace)
{
    bool any = false;
    for (size_t i = 0; i < trace->files.count; i++) {
        nt_trace_file *file = trace->files.items[i];
        bool is_empty = !file->records && !file->damaged && !file->foreign;
        if (is_empty && fnmatch("*-+([0-9]).jsonl", file->path, FNM_EXTMATCH) == 0)
            any = file->torn = true;
    }
    return any;
}

nt_trace *nt_trace_open(const char *folder, nt_listener listener, nt_error *error)
{
    size_t length = strlen(folder);
    while (length > 1 && folder[length - 1] == '/')
        length--;

    nt_trace *trace = XCNEW(nt_trace);
    trace->folder = xstrndup(folder, length);
    trace->listener = listener;
    trace->symbols = nt_symbols_new();
    if (nt_trace_find_files(trace, error))
        return trace;
    nt_trace_close(trace);
    return NULL;
}

nt_trace *nt_trace_open_file(const char *path, nt_listener listener)
{
    nt_trace *trace = XCNEW(nt_trace);
    trace->listener = listener;
    trace->symbols = nt_symbols_new();
    nt_trace_add_file(trace, path);
    return trace;
}

void nt_trace_close(nt_trace *trace)
{
    for (size_t i = 0; i < trace->processes.count; i++)
        nt_process_free(trace->processes.items[i]);
    for (size_t i = 0; i < trace->files.count; i++) {
        free(trace->files.items[i]->path);
        free(trace->files.items[i]);
    }
    nt_map_clear(&trace->files_by_name, NULL);
    nt_symbols_free(trace->symbols);
    nt_losses_free(&trace->losses);
    free(trace->processes.items);
    free(trace->files.items);
    free(trace->followed_ranks.items);
    free(trace->run.hint);
    cJSON_Delete(trace->run.reproducer);
    free(trace->folder);
    free(trace);
}

bool nt_trace_read(nt_trace *trace, bool last, nt_error *error)
{
    if (trace->folder && !nt_trace_find_files(trace, error))
        return false;
    begin_progress(trace);
    bool read = true;
    for (size_t i = 0; read && i < trace->files.count; i++)
        read = read_file(trace, trace->files.items[i], last, error);
    if (trace->progress.tell)
        trace->progress.tell(trace->progress.total, trace->progress.total);
    if (!read)
        return false;
    if (!last || !trace->folder || find_stillborn_files(trace) || trace->losses.count)
        return true;
    if (!trace->processes.count && !trace->run.file)
        return nt_fail(error,
                       "%s holds no trace: no .jsonl file in it has a record of nantrace's; "
                       "name the folder that `nantrace run` wrote",
                       trace->folder);
    return true;
}

bool nt_trace_revisit(nt_process *process, void (*visit)(void *context, nt_op *op), void *context,
                      nt_error *error)
{
    nt_lines lines;
    if (!nt_lines_open(&lines, process->path, (nt_lines_place){0}, error))
        return false;
    while (nt_lines_next(&lines)) {
        uint64_t line = lines.place.lines;
        const cJSON *record = nt_lines_parse(&lines);
        const char *type = nt_text_field(record, "type");
        nt_op *op = type && strcmp(type, "op") == 0 ? nt_op_parse(record, process, line) : NULL;
        if (op)
            visit(context, op);
    }
    return nt_lines_close(&lines, error);
}

uint64_t nt_trace_ops_lost(const nt_trace *trace, const nt_lost_file *loss)
{
    const nt_trace_file *file = nt_trace_file_at(trace, loss->file);
    nt_totals known = file && file->process ? nt_process_totals(file->process) : (nt_totals){0};
    return loss->ops > known.ops + known.dropped ? loss->ops - known.ops - known.dropped : 0;
}

nt_totals nt_trace_totals(const nt_trace *trace)
{
    nt_totals sum = {0};
    for (size_t i = 0; i < trace->losses.count; i++)
        sum.dropped += nt_trace_ops_lost(trace, &trace->losses.items[i]);
    for (size_t i = 0; i < trace->processes.count; i++) {
        nt_totals totals = nt_process_totals(trace->processes.items[i]);
        sum.ops += totals.ops;
        sum.scanned += totals.scanned;
        sum.dropped += totals.dropped;
        sum.unwatched += totals.unwatched;
        sum.cupti_launches += totals.cupti_launches;
        sum.cupti_missed += totals.cupti_missed;
        sum.unwritten += totals.unwritten;
        for (int coverage = 0; coverage < NT_COVERAGE_COUNT; coverage++)
            sum.by_coverage[coverage] += totals.by_coverage[coverage];
        if (totals.steps > sum.steps)
            sum.steps = totals.steps;
    }
    return sum;
}
