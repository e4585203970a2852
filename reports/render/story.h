/* The labelled lines that tell of a finding, the same in every format. */
#ifndef NT_STORY_H
#define NT_STORY_H

#include "reports/render/phrases.h"

typedef struct {
    const char *label;
    nt_phrase (*say)(const nt_finding *finding); /* empty if there is nothing to tell */
    bool is_aftermath;                           /* it is known only once the trace has ended */
} nt_story_line;

extern const nt_story_line nt_story[]; /* ends with {NULL} */

nt_phrase nt_say_chain(const nt_finding *finding); /* in chain.c */

/* In circumstances_json.c: the figures behind those lines, and the lines themselves. */
void nt_put_circumstances(cJSON *json, const nt_finding *finding);

#endif
