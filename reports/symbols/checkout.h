/* Finds a site's line in the repository that a CI job has checked out. */
#ifndef NT_CHECKOUT_H
#define NT_CHECKOUT_H

#include "reports/trace/process.h"

typedef struct {
    const char *path; /* from the checkout's root, and part of a frame's; NULL if there is none */
    uint64_t line;
} nt_checkout_line;

/* The site's innermost frame that is in the checkout: for an op in an installed package, the line
 * that called into it. The root is $GITHUB_WORKSPACE, $CI_PROJECT_DIR or the working folder. */
nt_checkout_line nt_site_in_checkout(const nt_site *site);

#endif
