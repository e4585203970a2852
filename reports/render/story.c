/* The labelled lines that tell of a finding, the same in every format. */
#include "reports/render/story.h"

#include <ctype.h>
#include <inttypes.h>
#include <time.h>

#include "reports/causes/circumstances.h"
#include "reports/causes/damage.h"
#include "reports/ranks/ranks.h"
#include "reports/render/review.h"
#include "reports/replay/ranges.h"

#define MOST_POINTS       5
#define MOST_DAMAGED      3
#define LONGEST_EXCEPTION 240

#define NOTHING ((nt_phrase){""})

static nt_use output_of(const nt_finding *finding)
{
    return (nt_use){finding->origin.op, finding->origin.operand};
}

static nt_phrase say_fused(const nt_finding *finding)
{
    const char *fused = finding->origin.op->site->fused;
    return fused ? nt_say("%s", fused) : NOTHING;
}

static nt_phrase say_exception(const nt_finding *finding)
{
    const char *exception = nt_finding_exception(finding);
    if (!exception)
        return NOTHING;
    int length = (int)strcspn(exception, "\n");
    return length > LONGEST_EXCEPTION ? nt_say("%.*s...", LONGEST_EXCEPTION, exception)
                                      : nt_say("%.*s", length, exception);
}

static nt_phrase say_evidence(const nt_finding *finding)
{
    return finding->diagnosis.evidence;
}

/* A mask's -Inf beside the values would hide their magnitude, so only the origin's kinds count. */
static nt_phrase say_magnitude(const nt_origin *origin, double magnitude, nt_kinds kinds)
{
    kinds &= origin->operand->born | NT_KIND(origin->kind);
    if (!kinds)
        return nt_say_number(magnitude);
    return nt_say(kinds & NT_INFS ? "Inf" : "NaN");
}

static nt_phrase say_run_up(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    nt_run_up run_up = nt_run_up_to(origin->op, origin->operand);
    bool is_telling = origin->op->site->source != NT_ATEN ||
                      finding->diagnosis.cause == NT_OVERFLOW ||
                      nt_growth_by_step(output_of(finding)) > 0;
    if (run_up.count < 2 || origin->finite || origin->beginning != NT_COMPUTED || !is_telling)
        return NOTHING;

    nt_phrase points = NOTHING;
    for (size_t i = run_up.count > MOST_POINTS ? run_up.count - MOST_POINTS : 0; i < run_up.count;
         i++) {
        const nt_point *point = &run_up.points[i];
        nt_add(&points, "   ", "%" PRId64 ": %s", point->step,
               say_magnitude(origin, point->magnitude, point->kinds).text);
    }
    return nt_say("max |%s| by step:  %s", nt_operand_label(origin->operand), points.text);
}

/* Of a module's path, the numbers that set it apart from the others. */
static nt_phrase say_layer(const char *module, const nt_layers *layers, const char *own)
{
    size_t start = strlen(own);
    for (size_t i = 0; i < layers->count; i++) {
        size_t same = 0;
        while (same < start && layers->last[i].module[same] == own[same])
            same++;
        start = same;
    }
    while (start && isdigit((unsigned char)own[start - 1]))
        start--;
    int length = (int)strspn(module + start, "0123456789.");
    while (length && module[start + length - 1] == '.')
        length--;
    return nt_say("%.*s", length, module + start);
}

static nt_phrase say_layers(const nt_finding *finding)
{
    const nt_origin *origin = &finding->origin;
    const nt_layers *layers = &finding->diagnosis.layers;
    const char *own = origin->op->site->module;
    if (layers->count < 2)
        return NOTHING;

    nt_phrase points = NOTHING;
    size_t first = layers->count >= MOST_POINTS ? layers->count + 1 - MOST_POINTS : 0;
    for (size_t i = first; i < layers->count; i++)
        nt_add(&points, "   ", "%s: %s", say_layer(layers->last[i].module, layers, own).text,
               nt_say_number(layers->last[i].magnitude).text);
    return nt_say("max |%s| by layer:  %s   %s: %s", nt_operand_label(origin->operand), points.text,
                  say_layer(own, layers, own).text,
                  say_magnitude(origin, 0, NT_KIND(origin->kind)).text);
}

static nt_phrase say_growth(const nt_finding *finding)
{
    nt_phrase phrase = NOTHING;
    double by_layer = finding->diagnosis.layers.factor,
           by_step = nt_finding_growth_by_step(finding);
    if (by_layer > 0)
        nt_add(&phrase, "", "%s from layer to layer", nt_say_growth(by_layer).text);
    if (by_step > 0)
        nt_add(&phrase, ", and ", "%s from step to step", nt_say_growth(by_step).text);
    return phrase.text[0] ? nt_say("the magnitude %s", phrase.text) : phrase;
}

static nt_phrase say_rows(const nt_finding *finding)
{
    nt_rows rows = nt_finding_rows(finding);
    if (!rows.of)
        return NOTHING;
    if (rows.first == rows.last)
        return nt_say("only row %" PRIu64 " of %" PRIu64, rows.first, rows.of);
    if (rows.all)
        return nt_say("all %" PRIu64, rows.of);
    return nt_say("rows %" PRIu64 " and %" PRIu64 " of %" PRIu64 "%s", rows.first, rows.last,
                  rows.of, rows.last - rows.first > 1 ? ", and perhaps those between" : "");
}

static nt_phrase say_time(double time)
{
    time_t seconds = (time_t)fmin(time, 0x1p40);
    struct tm parts;
    nt_phrase phrase = NOTHING;
    if (time > 0 && gmtime_r(&seconds, &parts))
        strftime(phrase.text, sizeof phrase.text, "%Y-%m-%d %H:%M:%S UTC", &parts);
    return phrase;
}

static nt_phrase say_when(const nt_finding *finding)
{
    const nt_op *op = finding->origin.op;
    nt_facts facts = nt_finding_facts(finding);
    nt_phrase phrase = say_time(nt_finding_time(finding));
    if (op->process->placement.attempt)
        nt_add(&phrase, ", ", "after %s",
               nt_say_counted(op->process->placement.attempt, "restart").text);
    if (op->micro_batch && op->process->habits.accumulates)
        nt_add(&phrase, ", ", "micro-batch %" PRIu64, op->micro_batch);
    if (!isnan(facts.learning_rate))
        nt_add(&phrase, ", ", "learning rate %s", nt_say_number(facts.learning_rate).text);
    if (!isnan(facts.loss_scale))
        nt_add(&phrase, ", ", "loss scale %.10g", facts.loss_scale);
    return phrase;
}

static nt_phrase say_doubt(const nt_finding *finding)
{
    return finding->diagnosis.doubt;
}

static nt_phrase say_remedy(const nt_finding *finding)
{
    return finding->diagnosis.remedy;
}

static nt_phrase say_damaged_names(const nt_finding *finding, const nt_damage *damage)
{
    static const char *const nouns[NT_ROLE_COUNT] = {
        [NT_PARAMETER] = "weight",
        [NT_OPTIMIZER_STATE] = "optimizer state",
        [NT_MODULE_BUFFER] = "module buffer",
    };
    nt_phrase names = NOTHING, counts = NOTHING;
    for (size_t i = 0; i < finding->damaged.count; i++)
        nt_add(&names, ", ", "%s", finding->damaged.items[i]);
    if (finding->damaged.count <= MOST_DAMAGED || !damage->example)
        return names;
    for (int role = 0; role < NT_ROLE_COUNT; role++) {
        if (damage->by_role[role])
            nt_add(&counts, ", ", "%s", nt_say_counted(damage->by_role[role], nouns[role]).text);
    }
    return nt_say("%s, such as %s", counts.text, damage->example);
}

static nt_phrase say_damage(const nt_finding *finding)
{
    nt_damage damage = nt_damage_of(finding);
    if (damage.is_spared && finding->symptom)
        return nt_say("nothing that lasts: no weight, optimizer state or buffer took NaN or Inf");
    nt_phrase phrase = say_damaged_names(finding, &damage);
    if (damage.last_finite_step >= 0)
        nt_add(&phrase, "; ", "all were still finite after step %" PRId64, damage.last_finite_step);
    if (damage.last_finite_number != NT_NO_NUMBER)
        nt_add(&phrase, " ", "(the program's %" PRId64 ")", damage.last_finite_number);
    return phrase;
}

static nt_phrase say_victims(const nt_finding *finding)
{
    nt_phrase phrase = nt_say_ranks(&finding->victims);
    if (finding->victims.count)
        nt_add(&phrase, ", ", "through collectives");
    return phrase;
}

static nt_phrase say_gpu(const nt_finding *finding)
{
    const nt_process *process = finding->origin.op->process;
    return process->placement.world > 1 ? nt_say_gpu(process) : NOTHING;
}

static nt_phrase say_hardware(const nt_finding *finding)
{
    if (!finding->lone_strikes)
        return NOTHING;
    return nt_say("possibly: faults began on this device %s, and never on the others that run the "
                  "same op. Run this rank on another device; if the faults go with it, suspect its "
                  "data",
                  nt_say_counted(finding->lone_strikes, "time").text);
}

static nt_phrase say_hidden(const nt_finding *finding)
{
    if (!nt_log_hides(finding))
        return NOTHING;
    return nt_say("Trainer logs the average so far, or 0, in place of a loss that is not finite; "
                  "logging_nan_inf_filter=False shows it");
}

static nt_phrase say_repeats(const nt_finding *finding)
{
    int64_t last_step = nt_finding_last_step(finding);
    if (!finding->symptom || last_step <= nt_op_moment(finding->symptom->op).step)
        return NOTHING;
    return nt_say("up to step %" PRId64 ": %s in all", last_step,
                  nt_say_counted(nt_finding_count(finding), "symptom").text);
}

const nt_story_line nt_story[] = {
    {"made of", say_fused, false},
    {"raised", say_exception, false},
    {"why", say_evidence, false},
    {"growth", say_growth, false},
    {"layers", say_layers, false},
    {"run-up", say_run_up, false},
    {"batch rows", say_rows, false},
    {"then", nt_say_chain, false},
    {"when", say_when, false},
    {"on", say_gpu, false},
    {"uncertain", say_doubt, false},
    {"try", say_remedy, false},
    {"damaged", say_damage, true},
    {"victims", say_victims, true},
    {"hardware", say_hardware, true},
    {"not in log", say_hidden, true},
    {"fed by", nt_say_fed_by, true},
    {"again", say_repeats, true},
    {NULL, NULL, false},
};
