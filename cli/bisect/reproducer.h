/* `bisect --dump`: runs the program once more, to save the guilty op's inputs. */
#ifndef NT_CLI_BISECT_REPRODUCER_H
#define NT_CLI_BISECT_REPRODUCER_H

#include "cli/bisect/attempt.h"

/* Makes a folder for the reproducer inside `result`, and tells the next run what to save there.
 * Returns the folder's name within `result`; or says why not, and returns NULL. */
char *reproducer_request(const nt_lead *lead, const char *result, int64_t most_bytes);

/* After that run: adds what came of it to the `failed` run's trace, or says why nothing did. */
void reproducer_collect(const char *result, const char *name, const struct attempt *failed,
                        const struct attempt *rerun);

#endif
