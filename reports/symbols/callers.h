/* Tells the user's own frames from those of CUDA, PyTorch and the system. */
#ifndef NT_CALLERS_H
#define NT_CALLERS_H

#include "reports/trace/process.h"

#define NT_MOST_CALLERS 4

/* The user's innermost frames. The first is the op's source: the launch or the library call. */
typedef struct {
    const nt_frame *frames[NT_MOST_CALLERS];
    size_t count;
} nt_callers;

nt_callers nt_site_callers(const nt_site *site);
const nt_frame *nt_site_source(const nt_site *site); /* NULL if no frame is the user's */

/* Those that are not of Python's library or an installed package either. */
nt_callers nt_site_own_callers(const nt_site *site);

/* For a site with no source: the frame that says most about what it was doing, or NULL. */
const nt_frame *nt_site_library_frame(const nt_site *site);

bool nt_object_is_library(const nt_object *object); /* Python counts as one */
bool nt_object_is_python(const nt_object *object);

#endif
