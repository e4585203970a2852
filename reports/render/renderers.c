/* The formats of `nantrace report`. */
#include "reports/render/renderers.h"

const nt_renderer nt_renderers[] = {
    {"text", nt_render_text},
    {"json", nt_render_json},
    {NULL, NULL},
};

const nt_renderer *nt_renderer_named(const char *name)
{
    for (const nt_renderer *renderer = nt_renderers; renderer->name; renderer++) {
        if (strcmp(renderer->name, name) == 0)
            return renderer;
    }
    return NULL;
}
