/* How the parts of a trace are put into words, in every format. */
#include "reports/render/phrases.h"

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

nt_phrase nt_say_moment(nt_moment moment)
{
    if (moment.phase == NT_SETUP)
        return nt_say("set-up");
    nt_phrase phrase = nt_say("step %" PRId64, moment.step);
    if (moment.number != NT_NO_NUMBER && moment.number != moment.step)
        nt_add(&phrase, " ", "(the program's %" PRId64 ")", moment.number);
    if (moment.phase)
        nt_add(&phrase, ", ", "%s", nt_phase_names[moment.phase]);
    return phrase;
}

static nt_phrase say_integers(const nt_integers *integers)
{
    nt_phrase list = {""};
    for (size_t i = 0; i < integers->count; i++)
        nt_add(&list, ",", "%" PRIu64, integers->items[i]);
    return nt_say("[%s]", list.text);
}

nt_phrase nt_say_shape(const nt_operand *operand)
{
    return nt_say("%s%s %s%s", operand->format ? nt_format_name(operand->format) : "bytes",
                  operand->guessed ? "?" : "", operand->inferred && !operand->name ? "~" : "",
                  say_integers(&operand->sizes).text);
}

nt_phrase nt_say_range(const nt_scan *scan)
{
    if (!scan || !nt_scan_has_finite(scan))
        return (nt_phrase){""};
    nt_phrase range = nt_say_number(scan->stats.min);
    if (scan->stats.max != scan->stats.min)
        nt_add(&range, " to ", "%s", nt_say_number(scan->stats.max).text);
    return range;
}

nt_phrase nt_say_non_finite(const nt_scan *scan, nt_kinds of)
{
    nt_phrase phrase = {""};
    nt_kinds kinds = nt_scan_kinds(scan) & of;
    if (!kinds)
        return phrase;
    for (int kind = 0; kind < NT_KIND_COUNT; kind++) {
        if (kinds & NT_KIND(kind))
            nt_add(&phrase, ", ", "%s %s", nt_say_count(scan->stats.non_finite[kind]).text,
                   nt_say_kinds(NT_KIND(kind)).text);
    }
    nt_add(&phrase, " of ", "%s", nt_say_count(scan->stats.elements).text);
    if (scan->first_bad.count && kinds == nt_scan_kinds(scan) && nt_scan_has_finite(scan))
        nt_add(&phrase, ", ", "first at %s", say_integers(&scan->first_bad).text);
    return phrase;
}

nt_phrase nt_say_headline(const nt_finding *finding)
{
    const nt_site *site = finding->origin.op->site;
    nt_phrase phrase =
        nt_say("%s %s", nt_short_name(site->name).text, finding->diagnosis.deed.text);
    if (site->module)
        nt_add(&phrase, " in ", "%s", site->module);
    return phrase;
}

nt_phrase nt_say_note(const nt_note *note)
{
    const nt_origin *origin = &note->origin;
    nt_phrase kinds = nt_say_kinds(NT_KIND(origin->kind) | origin->operand->born);
    nt_phrase op = nt_say_site(origin->op->site);
    if (note->type == NT_NOTE_MASK)
        return nt_say("%s from a mask or fill in %s", nt_say_kinds(NT_KIND(origin->kind)).text,
                      op.text);
    if (note->type == NT_NOTE_INPUT)
        return nt_say("%s in host data, copied by %s", kinds.text, op.text);

    nt_moment moment = nt_op_moment(origin->op);
    moment.phase = moment.phase == NT_SETUP ? NT_SETUP : NT_NO_PHASE;
    return nt_say("%s %s at %s, but no symptom was traced to it", op.text,
                  nt_diagnose(origin).deed.text, nt_say_moment(moment).text);
}
