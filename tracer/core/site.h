/* An op's place in the program, the same from step to step. Sites and objects last for ever. */
#ifndef NT_SITE_H
#define NT_SITE_H

#include <stdbool.h>
#include <stdint.h>

#include "tracer/core/terms.h"

/* An executable or a library. */
typedef struct {
    uint32_t id;
    const char *path, *build_id;
} nt_object;

/* Native, with an object; or Python's, with a file. */
typedef struct {
    const nt_object *object;
    uint64_t address; /* a return address, less the object's load bias */
    const char *file, *function;
    int line;
} nt_frame;

typedef struct nt_site {
    uint32_t id;
    nt_source source;
    const char *name;
    const char *module;
    const struct nt_site *forward; /* the op that this one differentiates */
    const char *node;              /* and the autograd node that runs it */
    const char *fused;             /* what a compiler made this kernel of, in words */
    unsigned depth;
    nt_frame stack[]; /* innermost first */
} nt_site;

/* Loads libunwind. Without it, a stack is its innermost frame alone. */
bool nt_site_load_unwinder(void);

/* The site of the call that will return to `caller`. `name` must last. NULL if memory ran out. */
const nt_site *nt_site_here(nt_source source, const char *name, const void *caller);

/* Takes a site from malloc, whose strings are names, and returns the one that is equal to it. */
const nt_site *nt_site_adopt(nt_site *site);

#endif
