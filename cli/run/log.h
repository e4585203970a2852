/* Writes the `run` and `exit` records of run.jsonl. */
#ifndef NT_CLI_RUN_LOG_H
#define NT_CLI_RUN_LOG_H

#include <stdbool.h>

/* Each appends to the descriptor `log`, and sets errno if it fails. */
bool log_start(int log, char *const *command);

/* `status` is as waitpid() gives it. `hint` may be NULL. */
bool log_exit(int log, int status, bool stopped, const char *hint);

#endif
