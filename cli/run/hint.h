/* Guesses why the tracer saw nothing. */
#ifndef NT_CLI_RUN_HINT_H
#define NT_CLI_RUN_HINT_H

/* The likeliest reason and its remedy. `program` is the file that `command` names, and `status` is
 * as waitpid() gave it. */
const char *why_unobserved(const char *program, char *const *command, int status);

#endif
