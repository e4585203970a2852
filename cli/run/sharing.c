/* Lets the runs of one job meet in one folder, by its log's `job` record. */
#include "cli/run/sharing.h"

#include "cli/text.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* For a leader that has locked the folder to announce itself. */
enum {
    MOST_TRIES = 250,
    MICROSECONDS_BETWEEN = 20000,
};

/* What the last run in a folder's log was. */
struct last_run {
    bool is_ours, same_attempt, is_over;
};

static void read_record(struct last_run *last, const cJSON *record, const struct shared_job *job)
{
    const char *type = cJSON_GetStringValue(cJSON_GetObjectItem(record, "type"));
    const char *name = cJSON_GetStringValue(cJSON_GetObjectItem(record, "name"));
    if (type && strcmp(type, "exit") == 0)
        last->is_over = true;
    if (!type || strcmp(type, "job") != 0 || !name)
        return;
    double attempt = cJSON_GetNumberValue(cJSON_GetObjectItem(record, "attempt"));
    *last = (struct last_run){.is_ours = strcmp(name, job->name) == 0,
                              .same_attempt = attempt == (double)job->attempt};
}

static struct last_run last_run_in(const char *folder, const struct shared_job *job)
{
    struct last_run last = {0};
    char *path = formatted("%s/run.jsonl", folder);
    FILE *log = fopen(path, "re");
    free(path);
    if (!log)
        return last;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, log) > 0;) {
        cJSON *record = cJSON_Parse(line);
        read_record(&last, record, job);
        cJSON_Delete(record);
    }
    free(line);
    fclose(log);
    return last;
}

static enum share join(struct trace_folder *folder, const char *name)
{
    *folder = (struct trace_folder){
        .name = formatted("%s", name), .absolute_path = realpath(name, NULL), .log = -1};
    if (folder->absolute_path)
        return SHARE_JOINED;
    say("cannot write a trace in %s: %m. Give -o another folder", name);
    return SHARE_FAILED;
}

/* False if some other run keeps the folder. A unique name needs no lock to vouch for it, and many
 * cluster file systems have none. */
static bool meet_in(struct trace_folder *folder, const char *name, const struct shared_job *job,
                    enum share *share)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        struct last_run last = last_run_in(name, job);
        bool is_under_way = last.is_ours && last.same_attempt && !last.is_over;
        bool continues = last.is_ours && job->attempt > 0;
        enum claim claim = is_under_way && job->is_unique
                               ? CLAIM_IN_USE
                               : trace_folder_try(folder, name, continues);
        if (claim == CLAIM_IN_USE && !is_under_way) {
            usleep(MICROSECONDS_BETWEEN);
            continue;
        }
        if (claim == CLAIM_IN_USE)
            *share = join(folder, name);
        else if (claim == CLAIM_MADE)
            *share = SHARE_LEADS;
        return claim == CLAIM_IN_USE || claim == CLAIM_MADE;
    }
    return false;
}

enum share share_folder(struct trace_folder *folder, const char *name, const struct shared_job *job)
{
    enum share share = SHARE_FAILED;
    if (meet_in(folder, name, job, &share))
        return share;

    char *other = formatted("%s/%s", name, job->name);
    bool met = meet_in(folder, other, job, &share);
    if (met && share == SHARE_LEADS)
        say("%s cannot be had, so this trace goes to %s", name, other);
    free(other);
    if (met)
        return share;
    return trace_folder_claim(folder, name) ? SHARE_LEADS : SHARE_FAILED;
}

bool share_announce(int log, const struct shared_job *job)
{
    cJSON *record = allocated(cJSON_CreateObject());
    cJSON_AddStringToObject(record, "type", "job");
    cJSON_AddStringToObject(record, "name", job->name);
    cJSON_AddNumberToObject(record, "attempt", (double)job->attempt);
    char *line = allocated(cJSON_PrintUnformatted(record));
    bool written = dprintf(log, "%s\n", line) > 0;
    cJSON_free(line);
    cJSON_Delete(record);
    return written;
}
