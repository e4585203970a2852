/* Checkpoints: finding them, scanning them, and telling which was the last good one. */
#ifndef NT_CLI_CHECKPOINT_H
#define NT_CLI_CHECKPOINT_H

#include "cli/scan/safetensors.h"

/* Each is also the exit status. */
enum health {
    FINITE,
    NOT_FINITE,
    UNREADABLE,
};

/* The files that were saved together: one, a set of shards, or all in a step's folder. */
struct checkpoint {
    char *name;
    NT_LIST(char *) files;
    tensor_list tensors;
    char *trouble; /* the first; NULL if all could be read */
};

/* Two or more checkpoints in one folder whose names differ only in their numbers. */
struct series {
    const struct checkpoint *first;
    size_t count;
    const struct checkpoint *last_good, *first_bad; /* either may be NULL */
};

struct survey {
    nt_format target; /* that the tensors should fit */
    NT_LIST(struct checkpoint *) checkpoints;
    NT_LIST(struct series) series;
    NT_LIST(char *) passed_over;           /* weights in other formats, found in the folders */
    nt_map checkpoints_by_name, has_files; /* by a hash of the name or path */
    size_t files_met;                      /* repeats included */
};

/* In find.c. Adds the checkpoints of a file, an index of shards, or a folder. */
void survey_add(struct survey *survey, const char *path);

/* In series.c. Sorts the checkpoints by their numbers. */
void survey_sort(struct survey *survey);
void survey_find_series(struct survey *survey);
/* NULL if it is in none. */
struct series *survey_series_of(const struct survey *survey, const struct checkpoint *checkpoint);

/* In checkpoint.c. */
void checkpoint_scan(struct checkpoint *checkpoint, nt_format target);
void checkpoint_note_trouble(struct checkpoint *checkpoint, const nt_error *error);
enum health checkpoint_health(const struct checkpoint *checkpoint);
size_t checkpoint_count(const struct checkpoint *checkpoint, bool (*test)(const struct tensor *));
enum health survey_health(const struct survey *survey);
void survey_free(struct survey *survey);

/* In tensor.c. */
bool tensor_scan(int descriptor, struct tensor *tensor, nt_format target, nt_error *error);
bool tensor_is_not_finite(const struct tensor *tensor);
bool tensor_has_range(const struct tensor *tensor);
bool tensor_does_not_fit(const struct tensor *tensor);
const char *tensor_format_name(const struct tensor *tensor);

/* In print.c and json.c. */
void survey_print(const struct survey *survey, bool every_tensor, FILE *out);
void survey_write_json(const struct survey *survey, FILE *out);

#endif
