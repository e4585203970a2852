/* No descriptor is kept open. The program may close ours and reuse its number, and we would then
 * write into a file of its own. */
#include "tracer/recorder/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/core/tracer.h"
#include "tracer/recorder/job.h"

#define TRACE_VERSION 1

static const uint64_t size_limits[] = {
    [NT_ROUTINE] = 256U << 20,
    [NT_EVIDENCE] = 384U << 20,
    [NT_ESSENTIAL] = UINT64_MAX,
};

static const char *const source_names[] = {
    [NT_SOURCE_CUBLAS] = "cublas", [NT_SOURCE_LAUNCH] = "launch", [NT_SOURCE_COPY] = "copy",
    [NT_SOURCE_MEMSET] = "memset", [NT_SOURCE_GRAPH] = "graph",   [NT_SOURCE_API] = "api",
    [NT_SOURCE_ATEN] = "aten",     [NT_SOURCE_NCCL] = "nccl",
};

static bool leave_mark(nt_file *file)
{
    return nt_loss_mark_set(&file->mark, file->path, file->error, file->ops);
}

static void fail(nt_file *file)
{
    file->error = errno;
    __typeof__(nt_tracer_stop) *tell = nt_tracer_is_running() ? nt_tracer_stop : nt_tracer_warn;
    tell("cannot write %s: %m; choose another folder with -o or NANTRACE_DIR", file->path);
    leave_mark(file);
}

void nt_file_count_ops(nt_file *file, uint64_t ops)
{
    file->ops = ops;
    if (file->error && file->path[0])
        leave_mark(file);
}

void nt_file_confess(nt_file *file)
{
    if (file->error && file->path[0] && !leave_mark(file))
        nt_tracer_warn("%" PRIu64 " of %" PRIu64 " ops were lost because %s could not be written",
                       file->ops - file->ops_on_disk, file->ops, file->path);
}

static bool write_all(int descriptor, const char *bytes, size_t size)
{
    while (size) {
        ssize_t written = write(descriptor, bytes, size);
        if (written < 0 && errno != EINTR)
            return false;
        if (written > 0) {
            bytes += written;
            size -= written;
        }
    }
    return true;
}

static void append_to_disk(nt_file *file, const char *bytes, size_t size)
{
    if (!file->path[0] || file->error || !size)
        return;
    int descriptor = open(file->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0 || !write_all(descriptor, bytes, size))
        fail(file);
    /* NFS tells of a full disk only now. */
    if (descriptor >= 0 && close(descriptor) != 0 && !file->error)
        fail(file);
}

void nt_file_flush(nt_file *file)
{
    append_to_disk(file, file->pending, file->pending_size);
    file->pending_size = 0;
    if (!file->error)
        file->ops_on_disk = file->ops;
}

static void append_line(const char *line, void *taker)
{
    nt_file *file = taker;
    size_t length = strlen(line);
    file->size += length + 1;
    if (file->pending_size + length >= sizeof file->pending)
        nt_file_flush(file);
    if (length >= sizeof file->pending) {
        append_to_disk(file, line, length);
    } else {
        memcpy(file->pending + file->pending_size, line, length);
        file->pending_size += length;
    }
    file->pending[file->pending_size++] = '\n';
}

void nt_file_write(nt_file *file, nt_json *record)
{
    nt_json_print(record, append_line, file);
}

bool nt_file_admits(nt_file *file, nt_need need)
{
    bool admitted = file->size < size_limits[need];
    file->unwritten += !admitted;
    return admitted;
}

static void make_folders(const char *folder)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    mkdir(path, 0700);
}

/* exec keeps the pid, and containers repeat both it and the host's name. */
static bool claim_name(nt_file *file, const char *folder, const char *host)
{
    for (unsigned attempt = 0;; attempt++) {
        char suffix[16] = "";
        if (attempt)
            snprintf(suffix, sizeof suffix, "-%u", attempt);
        snprintf(file->path, sizeof file->path, "%s/%s-%d%s.jsonl", folder, host, getpid(), suffix);
        int descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (descriptor >= 0)
            return close(descriptor) == 0;
        if (errno != EEXIST)
            return false;
    }
}

void nt_file_create(nt_file *file, const nt_settings *settings)
{
    char host[HOST_NAME_MAX + 1] = "host";
    gethostname(host, sizeof host - 1);
    make_folders(settings->folder);
    if (!claim_name(file, settings->folder, host))
        fail(file);

    nt_json *record = nt_json_record("process");
    nt_json_put_count(record, "version", TRACE_VERSION);
    nt_json_put_text(record, "nantrace", NANTRACE_VERSION);
    nt_json_put(record, "host", nt_json_text(host));
    nt_json_put_count(record, "pid", getpid());
    nt_job_describe(record);
    nt_json_put(record, "program", nt_json_text(program_invocation_short_name));
    nt_json_put(record, "time", nt_json_time_now());
    nt_file_write(file, record);
    nt_file_flush(file);
}

static nt_json *cite_object(nt_file *file, const nt_object *object)
{
    if (nt_map_add(&file->objects, object->id)) {
        nt_json *record = nt_json_record("object");
        nt_json_put_count(record, "id", object->id);
        nt_json_put_text(record, "path", object->path);
        nt_json_put_text(record, "build_id", object->build_id);
        nt_file_write(file, record);
    }
    return nt_json_count(object->id);
}

static nt_json *encode_frame(nt_file *file, const nt_frame *frame)
{
    nt_json *encoded = nt_json_object();
    if (frame->file) {
        nt_json_put(encoded, "file", nt_json_text(frame->file));
        nt_json_put_count(encoded, "line", frame->line > 0 ? frame->line : 0);
        nt_json_put_text(encoded, "function", frame->function);
        return encoded;
    }
    char address[24];
    snprintf(address, sizeof address, "0x%" PRIx64, frame->address);
    nt_json_put(encoded, "object", cite_object(file, frame->object));
    nt_json_put_text(encoded, "address", address);
    return encoded;
}

nt_json *nt_file_cite(nt_file *file, const nt_site *site)
{
    if (nt_map_add(&file->sites, site->id)) {
        nt_json *stack = nt_json_array();
        for (unsigned i = 0; i < site->depth; i++)
            nt_json_append(stack, encode_frame(file, &site->stack[i]));

        nt_json *record = nt_json_record("site");
        nt_json_put_count(record, "id", site->id);
        nt_json_put_text(record, "source", source_names[site->source]);
        nt_json_put(record, "name", nt_json_text(site->name));
        if (site->module)
            nt_json_put(record, "module", nt_json_text(site->module));
        if (site->forward)
            nt_json_put(record, "forward", nt_file_cite(file, site->forward));
        nt_json_put_text(record, "node", site->node);
        nt_json_put_text(record, "fused", site->fused);
        nt_json_put(record, "stack", stack);
        nt_file_write(file, record);
    }
    return nt_json_count(site->id);
}
