/* The formats of `nantrace report`. */
#include "reports/render/renderers.h"

#include "reports/render/review.h"

const nt_renderer nt_renderers[] = {
    {"text", nt_render_text},
    {"json", nt_render_json},
    {"html", nt_render_html},
    {"junit", nt_render_junit},
    {"markdown", nt_render_markdown},
    {"github", nt_render_github},
    {"headroom", nt_render_headroom},
    {"suppressions", nt_render_suppressions},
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

void nt_report_fail_on(nt_report *report, unsigned also)
{
    report->fail_on = also;
}
