/* What the paths that trainers choose say about which files were saved together. */
#ifndef NT_CLI_LAYOUT_H
#define NT_CLI_LAYOUT_H

#include <stdbool.h>

#define INDEX_GLOB "*.safetensors.index.json"

/* A file named like model-00002-of-00005.safetensors. */
struct shard {
    const char *path;
    int start, end; /* of its own number in the path */
    unsigned total;
};

bool shard_parse(const char *path, struct shard *shard);
char *shard_sibling(const struct shard *shard, unsigned number); /* a path to free */

/* A name to free: the folder of its step, else its set of shards, else the file itself. */
char *checkpoint_name_of(const char *path);

#endif
