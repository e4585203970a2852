/* Headroom, forecasts, spikes and suppressions, as JSON. docs/headroom.md describes the fields. */
#include "reports/base/json.h"
#include "reports/render/phrases.h"
#include "reports/render/review.h"
#include "reports/symbols/callers.h"

static cJSON *append_item(cJSON *list)
{
    cJSON *item = cJSON_CreateObject();
    cJSON_AddItemToArray(list, item);
    return item;
}

static void put_rounded(cJSON *json, const char *name, double value, double parts)
{
    cJSON_AddNumberToObject(json, name, round(value * parts) / parts);
}

static void put_site(cJSON *json, const nt_site *site)
{
    nt_put_text(json, "op", site->name);
    nt_put_text(json, "module", site->module);
    const nt_frame *frame = nt_site_source(site);
    if (!frame || !frame->file) {
        cJSON_AddNullToObject(json, "source");
        return;
    }
    cJSON *source = cJSON_AddObjectToObject(json, "source");
    nt_put_text(source, "file", frame->file);
    nt_put_integer(source, "line", frame->line);
}

static void put_output(cJSON *json, const nt_place *place)
{
    put_site(json, place->series->site);
    nt_put_text(json, "arg", place->series->arg);
    nt_put_text(json, "format", nt_format_name(place->series->format));
    nt_put_text(json, "phase", nt_phase_names[place->series->phase]);
    nt_put_integer(json, "rank", place->process->rank);
}

static void append_place(cJSON *list, const nt_place *place, const double *shares)
{
    cJSON *json = append_item(list);
    put_output(json, place);
    cJSON_AddNumberToObject(json, "magnitude", place->magnitude);
    nt_put_integer(json, "step", place->peak->first_step);
    put_rounded(json, "bits", place->bits, 100); /* null for a site that wrote only zeros */
    for (nt_share share = 0; share < NT_SHARE_COUNT; share++)
        put_rounded(json, nt_share_names[share], shares[share], 10000);
    cJSON_AddBoolToObject(json, "loss_scaled", place->loss_scaled);
}

static void put_places(cJSON *json, const char *name, const nt_places *places)
{
    cJSON *list = cJSON_AddArrayToObject(json, name);
    for (size_t i = 0; i < places->count; i++)
        append_place(list, places->items[i], places->items[i]->shares);
}

static void put_headroom(cJSON *json, const nt_headroom *headroom)
{
    cJSON *object = cJSON_AddObjectToObject(json, "headroom");
    put_places(object, "tightest", &headroom->tightest);
    cJSON *modules = cJSON_AddArrayToObject(object, "modules");
    for (size_t i = 0; i < headroom->modules.count; i++)
        append_place(modules, headroom->modules.items[i].tightest,
                     headroom->modules.items[i].shares);
    put_places(object, "sites", &headroom->sites);
}

static void append_forecast(cJSON *list, const nt_forecast_entry *forecast)
{
    cJSON *json = append_item(list);
    nt_put_text(json, "summary", nt_say_forecast(forecast).text);
    nt_put_integer(json, "step", forecast->high.step);
    nt_put_integer(json, "rank", forecast->process->rank);
    put_site(json, forecast->high.site);
    nt_put_text(json, "format", nt_format_name(forecast->high.format));
    cJSON_AddNumberToObject(json, "magnitude", forecast->high.magnitude);
    put_rounded(json, "doubling_steps", forecast->doubling_steps, 100);
    put_rounded(json, "steps_left", forecast->steps_left, 100);
}

static void append_spike(cJSON *list, const nt_spike *spike)
{
    cJSON *json = append_item(list);
    nt_put_text(json, "summary", nt_say_spike(spike).text);
    nt_put_integer(json, "step", spike->leap->step);
    nt_put_integer(json, "rank", spike->process->rank);
    cJSON_AddNumberToObject(json, "loss", spike->leap->loss);
    cJSON_AddNumberToObject(json, "usual_loss", spike->leap->usual);
    if (!spike->first) {
        cJSON_AddNullToObject(json, "first");
        return;
    }
    cJSON *first = cJSON_AddObjectToObject(json, "first");
    put_site(first, spike->series->site);
    nt_put_integer(first, "step", spike->first->step);
    cJSON_AddNumberToObject(first, "magnitude", spike->first->magnitude);
    cJSON_AddNumberToObject(first, "usual", spike->first->usual);
}

static void put_misfits(cJSON *json, const nt_review *review)
{
    cJSON *object = cJSON_AddObjectToObject(json, "as");
    nt_put_text(object, "format", nt_format_name(review->criteria->as_format));
    cJSON *list = cJSON_AddArrayToObject(object, "misfits");
    for (size_t i = 0; i < review->misfits.count; i++) {
        const nt_misfit *misfit = &review->misfits.items[i];
        cJSON *item = append_item(list);
        nt_put_text(item, "kind", nt_misfit_names[misfit->kind]);
        put_output(item, misfit->place);
        cJSON_AddNumberToObject(item, "magnitude", misfit->magnitude);
        if (misfit->span)
            nt_put_integer(item, "step", misfit->span->first_step);
    }
}

static void put_in_brief(cJSON *json, const nt_finding *finding)
{
    nt_put_text(json, "severity", nt_verdict_name(finding->severity));
    nt_put_text(json, "summary", nt_say_headline(finding).text);
    nt_put_integer(json, "step", nt_finding_moment(finding).step);
    put_site(json, finding->origin.op->site);
    nt_put_text(json, "cause", nt_cause_names[finding->diagnosis.cause]);
}

static void put_suppressed(cJSON *json, const nt_review *review)
{
    cJSON *object = cJSON_AddObjectToObject(json, "suppressed");
    nt_put_integer(object, "count", review->suppressed.count);
    cJSON *findings = cJSON_AddArrayToObject(object, "findings");
    for (size_t i = 0; i < review->suppressed.count; i++)
        put_in_brief(append_item(findings), review->suppressed.items[i].finding);

    cJSON *entries = cJSON_AddArrayToObject(object, "entries");
    for (size_t i = 0; i < review->criteria->suppressions.count; i++) {
        const nt_suppression *entry = &review->criteria->suppressions.items[i];
        cJSON *item = append_item(entries);
        nt_put_text(item, "file", entry->path);
        nt_put_integer(item, "line", entry->line);
        nt_put_integer(item, "count", nt_suppression_uses(entry, &review->suppressed));
    }
}

void nt_put_review(cJSON *json, const nt_report *report)
{
    const nt_review *review = &report->review;
    put_suppressed(json, review);
    cJSON *forecasts = cJSON_AddArrayToObject(json, "forecasts");
    for (size_t i = 0; i < review->forecasts.made.count; i++)
        append_forecast(forecasts, &review->forecasts.made.items[i]);
    cJSON *spikes = cJSON_AddArrayToObject(json, "spikes");
    for (size_t i = 0; i < review->spikes.count; i++)
        append_spike(spikes, &review->spikes.items[i]);
    if (review->criteria->as_format)
        put_misfits(json, review);
    put_headroom(json, &review->headroom);
}

void nt_put_review_of_finding(cJSON *json, const nt_finding *finding)
{
    nt_put_text(json, "suppression", nt_say_suppression(finding).text);
    if (finding->fed_by)
        put_in_brief(cJSON_AddObjectToObject(json, "fed_by"), finding->fed_by);
    else
        cJSON_AddNullToObject(json, "fed_by");
}
