/* The options of `nantrace bisect`. */
#ifndef NT_CLI_BISECT_REQUEST_H
#define NT_CLI_BISECT_REQUEST_H

#include <stdint.h>

struct bisect_request {
    char **command;
    const char *folder;
    const char *from, *resume, *checkpoints; /* each may be NULL */
    int64_t lookback;
    int64_t tries;      /* 0 if it was not given */
    int64_t timeout;    /* in seconds; likewise */
    int64_t dump_limit; /* in bytes; 0 if no dump is wanted */
};

extern const char bisect_help[];

/* Ends the process on bad usage. */
struct bisect_request parse_bisect_request(int argc, char **argv);

#endif
