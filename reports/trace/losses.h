/* What is missing from a trace because its files could not be written, or did not stay. */
#ifndef NT_REPORTS_LOSSES_H
#define NT_REPORTS_LOSSES_H

#include <stdbool.h>

#include "reports/base/containers.h"

/* What the tracer's mark beside a file says. */
typedef struct {
    char *file;   /* the path of that file, which may not exist */
    int error;    /* an errno value, or 0 if writing stalled */
    uint64_t ops; /* that its process ran in all */
} nt_lost_file;

typedef NT_LIST(nt_lost_file) nt_losses;

/* Takes in a file's path if it is a mark's, and says whether it was. */
bool nt_losses_take(nt_losses *losses, const char *path);

void nt_losses_free(nt_losses *losses);

#endif
