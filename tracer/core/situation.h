/* Where a CUDA call is made: in Python's terms if the PyTorch adapter can tell, else in native. */
#ifndef NT_SITUATION_H
#define NT_SITUATION_H

#include "tracer/core/site.h"

void nt_situation_use(nt_locator *locator);

/* Situates the call that will return to `caller`. False if it is not to be traced. */
bool nt_situation_here(nt_source source, const char *name, const void *caller,
                       nt_situation *situation);

#endif
