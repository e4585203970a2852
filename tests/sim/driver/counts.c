/* Tallies by name, and the two files that they and the log go to. */
#include "tests/sim/driver/counts.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <string.h>
#include <unistd.h>

#include "tests/sim/common/common.h"

typedef struct tally {
    const char *name;
    uint64_t amount;
    struct tally *next;
} tally;

static struct {
    const char *key;
    void *by_name;
    tally *list;
    uint64_t total;
} groups[COUNT_KINDS] = {
    [COUNT_WAITS] = {.key = "waits"},
    [COUNT_QUERIES] = {.key = "queries"},
    [COUNT_BLAS_CALLS] = {.key = "blas_calls"},
    [COUNT_LAUNCHES] = {.key = "launches"},
    [COUNT_BYTES_READ] = {.key = "bytes_read"},
    [COUNT_BYTES_WRITTEN] = {.key = "bytes_written"},
    [COUNT_INSTRUCTIONS] = {.key = "instructions"},
};

static int counts_file = -1, log_file = -1;

static int open_to_append(const char *variable)
{
    const char *path = getenv(variable);
    if (!path || !*path)
        return -1;
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (file < 0) {
        sim_say("cannot write %s=%s: %s", variable, path, strerror(errno));
        _Exit(2);
    }
    return file;
}

/* One write a line, so that processes can share a file. Frees the line. */
static void append(int file, char *line)
{
    if (write(file, line, strlen(line)) < 0)
        sim_say("cannot write SIM_COUNTS or SIM_LOG: %s", strerror(errno));
    free(line);
}

void counts_start(void)
{
    counts_file = open_to_append("SIM_COUNTS");
    log_file = open_to_append("SIM_LOG");
}

static int compare_names(const void *left, const void *right)
{
    return strcmp(((const tally *)left)->name, ((const tally *)right)->name);
}

void counts_add(count_kind kind, const char *name, uint64_t amount)
{
    if (counts_file < 0)
        return;
    tally **found = tfind(&(tally){.name = name}, &groups[kind].by_name, compare_names);
    if (!found) {
        tally *added = sim_alloc(sizeof *added);
        *added = (tally){.name = sim_checked(strdup(name)), .next = groups[kind].list};
        groups[kind].list = added;
        found = sim_checked(tsearch(added, &groups[kind].by_name, compare_names));
    }
    (*found)->amount += amount;
    groups[kind].total += amount;
}

void counts_log(const char *kind, uint64_t stream_id, const char *name)
{
    char *line;
    if (log_file >= 0 && asprintf(&line, "%s %" PRIu64 " %s\n", kind, stream_id, name) >= 0)
        append(log_file, line);
}

/* Names are C or PTX identifiers, so none needs escaping. */
void counts_write(void)
{
    if (counts_file < 0)
        return;
    char *line;
    size_t length;
    FILE *out = sim_checked(open_memstream(&line, &length));
    fprintf(out, "{\"pid\": %d, \"host_waits\": %" PRIu64, getpid(), groups[COUNT_WAITS].total);
    for (int kind = 0; kind < COUNT_KINDS; kind++) {
        fprintf(out, ", \"%s\": {", groups[kind].key);
        for (const tally *item = groups[kind].list; item; item = item->next)
            fprintf(out, "\"%s\": %" PRIu64 "%s", item->name, item->amount, item->next ? ", " : "");
        fputc('}', out);
    }
    fputs("}\n", out);
    fclose(out);
    append(counts_file, line);
}
