/* Finds a site's line in the repository that a CI job has checked out. */
#include "reports/symbols/checkout.h"

#include "reports/base/words.h"
#include "reports/symbols/callers.h"

static const char *checkout_root(void)
{
    static const char *const variables[] = {"GITHUB_WORKSPACE", "CI_PROJECT_DIR"};
    for (size_t i = 0; i < NT_COUNT(variables); i++) {
        const char *root = getenv(variables[i]);
        if (root && *root)
            return root;
    }
    return ".";
}

/* A virtual environment may lie inside the checkout, but is no part of the repository. */
static bool is_installed(const char *path)
{
    return strstr(path, "/site-packages/") || strstr(path, "/dist-packages/");
}

static bool has_same_line(const char *path, const nt_frame *frame)
{
    char *file = concat(checkout_root(), "/", path, NULL);
    char *line = nt_read_source_line(file, frame->line);
    bool same = line && (!frame->text || strcmp(line, frame->text) == 0);
    free(line);
    free(file);
    return same;
}

/* The run may have been in a container or on a cluster, so only the end of its path need match. */
static const char *path_in_checkout(const nt_frame *frame)
{
    if (!frame->file || is_installed(frame->file))
        return NULL;
    for (const char *tail = frame->file; *tail; tail = strchrnul(tail, '/')) {
        tail += strspn(tail, "/");
        bool plain = !nt_starts_with(tail, "./") && !strstr(tail, "../");
        if (plain && has_same_line(tail, frame))
            return tail;
    }
    return NULL;
}

nt_checkout_line nt_site_in_checkout(const nt_site *site)
{
    const nt_frame *source = nt_site_source(site);
    bool past_glue = false;
    for (size_t i = 0; i < site->stack.count; i++) {
        if (nt_object_is_library(site->stack.items[i].object))
            continue;
        const nt_frames *frames = nt_frames_at(site->stack.items[i]);
        for (size_t j = 0; j < frames->count; j++) {
            const nt_frame *frame = &frames->items[j];
            past_glue |= frame == source;
            const char *path = past_glue ? path_in_checkout(frame) : NULL;
            if (path)
                return (nt_checkout_line){path, frame->line};
        }
    }
    return (nt_checkout_line){0};
}
