/* Splits a trace's files into records. No file stays open: there may be thousands. */
#include "reports/trace/trace.h"

#include <errno.h>
#include <sys/stat.h>

#define PROGRESS_BYTES (4 << 20)

typedef struct {
    FILE *stream;
    char *text;
    size_t capacity;
    ssize_t length;
} line_reader;

static bool open_lines(line_reader *lines, const char *path, off_t offset, nt_error *error)
{
    *lines = (line_reader){.stream = fopen(path, "re")};
    if (!lines->stream)
        return nt_fail(error, "cannot read %s: %s; check its permissions", path, strerror(errno));
    fseeko(lines->stream, offset, SEEK_SET);
    return true;
}

static bool next_line(line_reader *lines)
{
    lines->length = getline(&lines->text, &lines->capacity, lines->stream);
    return lines->length > 0;
}

static bool close_lines(line_reader *lines, const char *path, nt_error *error)
{
    bool intact = !ferror(lines->stream) ||
                  nt_fail(error, "cannot read %s: %s; check its disk", path, strerror(errno));
    fclose(lines->stream);
    free(lines->text);
    return intact;
}

static bool is_blank(const line_reader *lines)
{
    size_t mark = nt_starts_with(lines->text, "\xef\xbb\xbf") ? 3 : 0;
    return mark + strspn(lines->text + mark, " \t\r\n") == (size_t)lines->length;
}

static cJSON *parse_line(const line_reader *lines)
{
    bool holds_nul = strlen(lines->text) != (size_t)lines->length;
    return holds_nul ? NULL : cJSON_ParseWithOpts(lines->text, NULL, true);
}

static void note_damage(nt_trace_file *file)
{
    if (file->damaged++ == 0)
        file->first_damaged = file->line;
}

static bool take_line(nt_trace *trace, nt_trace_file *file, const line_reader *lines,
                      nt_error *error)
{
    cJSON *record = parse_line(lines);
    bool whole = lines->text[lines->length - 1] == '\n';
    nt_record_outcome outcome =
        cJSON_IsObject(record) ? nt_take_record(trace, file, record) : NT_RECORD_DAMAGED;
    double version = nt_finite_field(record, "version");
    cJSON_Delete(record);

    if (outcome == NT_RECORD_TOO_NEW)
        return nt_fail(error,
                       "%s is a version %g trace, and this nantrace reads up to version %d; "
                       "read it with a newer nantrace",
                       file->path, version, NT_TRACE_VERSION);
    if (outcome == NT_RECORD_DAMAGED && !whole)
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

static bool read_file(nt_trace *trace, nt_trace_file *file, bool last, nt_error *error)
{
    struct stat status;
    if (file->foreign || file->put_off || stat(file->path, &status) != 0 ||
        status.st_size <= file->offset)
        return true;

    line_reader lines;
    if (!open_lines(&lines, file->path, file->offset, error))
        return false;
    bool taken = true;
    while (!file->foreign && !file->put_off && next_line(&lines)) {
        if (!last && lines.text[lines.length - 1] != '\n')
            break;
        file->line++;
        taken = is_blank(&lines) || take_line(trace, file, &lines, error);
        if (!taken)
            break;
        file->offset += lines.length;
        if (file->line == 1 && file->process)
            file->put_off = !follows_rank(trace, file->process->rank);
        make_progress(trace, lines.length);
    }
    return close_lines(&lines, file->path, error) && taken;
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
    free(trace->processes.items);
    free(trace->files.items);
    free(trace->followed_ranks.items);
    free(trace->run.hint);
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
    if (last && trace->folder && !trace->processes.count && !trace->run.file)
        return nt_fail(error,
                       "%s holds no trace: no .jsonl file in it has a record of nantrace's; "
                       "name the folder that `nantrace run` wrote",
                       trace->folder);
    return true;
}

bool nt_trace_revisit(nt_process *process, void (*visit)(void *context, nt_op *op), void *context,
                      nt_error *error)
{
    line_reader lines;
    if (!open_lines(&lines, process->path, 0, error))
        return false;
    for (uint64_t line = 1; next_line(&lines); line++) {
        cJSON *record = parse_line(&lines);
        const char *type = nt_text_field(record, "type");
        nt_op *op = type && strcmp(type, "op") == 0 ? nt_op_parse(record, process, line) : NULL;
        cJSON_Delete(record);
        if (op)
            visit(context, op);
    }
    return close_lines(&lines, process->path, error);
}

nt_totals nt_trace_totals(const nt_trace *trace)
{
    nt_totals sum = {0};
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
