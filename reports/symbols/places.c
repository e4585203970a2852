/* Puts a frame or a site into words. */
#include "reports/symbols/places.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <unistd.h>

#include "reports/symbols/callers.h"
#include "reports/symbols/names.h"

/* Relative where it can be, so that it is short and an editor can still follow it. */
static const char *from_here(const char *path)
{
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here) || !nt_starts_with(path, here) || path[strlen(here)] != '/')
        return path;
    return path + strlen(here) + 1;
}

nt_phrase nt_say_frame(const nt_frame *frame)
{
    const char *object = lbasename(frame->address.object->path);
    if (frame->file)
        return nt_say("%s:%" PRIu64, from_here(frame->file), frame->line);
    if (frame->function)
        return nt_say("%s in %s", nt_short_name(frame->function).text, object);
    return nt_say("%s+0x%" PRIx64, object, frame->address.offset);
}

nt_phrase nt_say_place(const nt_site *site)
{
    const nt_frame *source = nt_site_source(site);
    if (!source || !source->file)
        return source ? nt_say_frame(source) : (nt_phrase){""};
    return nt_say("%s:%" PRIu64, lbasename(source->file), source->line);
}

nt_phrase nt_say_site(const nt_site *site)
{
    nt_phrase phrase = nt_short_name(site->name);
    nt_phrase place = nt_say_place(site);
    if (place.text[0])
        nt_add(&phrase, " ", "(%s)", place.text);
    return phrase;
}

/* A Sequential's children have only numbers for names. */
nt_phrase nt_say_module(const char *module)
{
    return nt_say("%s%s", isdigit((unsigned char)module[0]) ? "module " : "", module);
}

nt_phrase nt_say_site_in_module(const nt_site *site)
{
    nt_phrase phrase = nt_say_site(site);
    if (site->module)
        nt_add(&phrase, " in ", "%s", nt_say_module(site->module).text);
    return phrase;
}
