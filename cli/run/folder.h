/* Gets a folder ready for a new trace, without harm to anything that is in it. */
#ifndef NT_CLI_RUN_FOLDER_H
#define NT_CLI_RUN_FOLDER_H

#include <stdbool.h>

struct trace_folder {
    char *name; /* the one asked for, unless that was in use */
    char *absolute_path;
    int log; /* run.jsonl: new, open for appending, and locked */
    int lock;
    bool created;
    char *earlier; /* where an earlier trace was moved to, or NULL */
};

enum claim {
    CLAIM_MADE,
    CLAIM_IN_USE,
    CLAIM_LOG_NAME_TAKEN,
    CLAIM_FAILED, /* errno says why */
};

/* Claims that very folder or none. If the run `continues` the trace that is there, that stays. */
enum claim trace_folder_try(struct trace_folder *folder, const char *name, bool continues);

/* Says what it moved, or why it failed. The folder is ours until we exit. */
bool trace_folder_claim(struct trace_folder *folder, const char *name);

/* Puts things back as they were, when the program could not start. */
void trace_folder_abandon(struct trace_folder *folder);

/* Moves the trace in `other` here, in place of our log. Sets errno if it fails. */
bool trace_folder_adopt(const struct trace_folder *folder, const char *other);

#endif
