/* Finds the file that a command names, as a shell would. */
#ifndef NT_CLI_RUN_PROGRAM_H
#define NT_CLI_RUN_PROGRAM_H

/* The path of an executable file, which the caller frees; or NULL, with errno set. */
char *program_find(const char *name);

/* Says why `name` did not start, and returns a shell's status for that: 126 or 127.
 * `path` is what program_find() gave. */
int program_refuse(const char *name, const char *path, int error);

#endif
