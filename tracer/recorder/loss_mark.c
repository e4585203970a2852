#include "tracer/recorder/loss_mark.h"

#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define PATIENCE_SECONDS 3

static bool make_empty_file(const char *path)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    return descriptor >= 0 && close(descriptor) == 0;
}

bool nt_loss_mark_set(nt_loss_mark *mark, const char *file, int error, uint64_t ops)
{
    nt_loss_mark next;
    int stem = (int)(strlen(file) - strlen(".jsonl"));
    snprintf(next.path, sizeof next.path, "%.*s.error-%d.ops-%" PRIu64 ".jsonl", stem, file, error,
             ops);
    bool made = (mark->path[0] && rename(mark->path, next.path) == 0) || make_empty_file(next.path);
    if (made)
        *mark = next;
    return made;
}

static struct {
    const char *file;
    uint64_t ops;
} stall;

static void *mark_stall(void *unused)
{
    nt_loss_mark_set(&(nt_loss_mark){0}, stall.file, NT_STALLED, stall.ops);
    return unused;
}

void nt_loss_mark_stall(const char *file, uint64_t ops)
{
    stall.file = file;
    stall.ops = ops;
    pthread_t thread;
    struct timespec deadline = {.tv_sec = time(NULL) + PATIENCE_SECONDS};
    if (pthread_create(&thread, NULL, mark_stall, NULL) == 0)
        pthread_timedjoin_np(thread, NULL, &deadline);
}
