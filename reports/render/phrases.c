/* How the parts of a trace are put into words, in every format. */
#include "reports/render/phrases.h"

#include <inttypes.h>

#include "reports/causes/flow.h"
#include "reports/symbols/names.h"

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
    const nt_origin *origin = &finding->origin;
    const nt_site *site = origin->op->site;
    nt_phrase phrase = nt_short_name(site->name);
    if (site->forward || site->node)
        nt_add(&phrase, " ", "(backward of %s)",
               nt_short_name(site->forward ? site->forward->name : site->node).text);
    nt_add(&phrase, " ", "%s", finding->diagnosis.deed.text);

    const nt_operand *output = origin->operand;
    if (site->module)
        nt_add(&phrase, " in ", "%s", nt_say_module(site->module).text);
    else if (site->source == NT_ATEN && !origin->finite && origin->beginning == NT_COMPUTED &&
             output->name && output->access != NT_READ && nt_role_is_lasting(output->role))
        nt_add(&phrase, ", updating ", "%s", output->name);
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
