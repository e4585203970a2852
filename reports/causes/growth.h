/* How the values at an origin grew: from layer to layer, and from step to step. */
#ifndef NT_GROWTH_H
#define NT_GROWTH_H

#include "reports/base/words.h"
#include "reports/causes/flow.h"

#define NT_MOST_LAYERS 6

/* The same op in the modules that are numbered like the origin's, earlier in its step. */
typedef struct {
    struct {
        const char *module;
        double magnitude;
    } last[NT_MOST_LAYERS]; /* oldest first */
    size_t count;           /* of those */
    double factor;          /* from one to the next, if they rise steadily; else 0 */
} nt_layers;

nt_layers nt_layers_before(nt_use output);

/* From one step to the next, if the output's run-up rises steadily; else 0. */
double nt_growth_by_step(nt_use output);

nt_phrase nt_say_growth(double factor); /* doubles; grows by about 40% */

#endif
