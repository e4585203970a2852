#include "tracer/recorder/leaps.h"

#include <math.h>

#define MEMORY         0.9 /* how much of a level is left after one more step */
#define SETTLING_STEPS 5
#define OUTPUT_FACTOR  4
#define MAX_RECORDS    100

static double greater(double a, double b)
{
    return a > b ? a : b;
}

static double size_of(double value)
{
    return greater(value, -value);
}

void nt_leaps_add(nt_leaps *leaps, nt_level *level, uint64_t series, const nt_op *op,
                  double magnitude)
{
    if (level->step != op->step)
        *level = (nt_level){.usual = greater(level->latest, level->usual * MEMORY),
                            .step = op->step,
                            .steps_seen = level->steps_seen + 1};
    level->latest = greater(level->latest, magnitude);
    if (level->steps_seen < SETTLING_STEPS || level->usual == 0 ||
        magnitude < OUTPUT_FACTOR * level->usual)
        return;

    nt_step_leaps *step = &leaps->current;
    const nt_leap *last = step->count ? &step->items[step->count - 1] : NULL;
    if (step->count == NT_LEAPS_PER_STEP ||
        (last && magnitude / level->usual < 2 * last->magnitude / last->usual))
        return;
    step->items[step->count++] = (nt_leap){
        .series = series,
        .step = op->step,
        .magnitude = magnitude,
        .usual = level->usual,
        .after_loss = op->phase == NT_PHASE_BACKWARD || op->phase == NT_PHASE_OPTIMIZER,
    };
}

/* The last term keeps quiet about a loss that has all but vanished, whose noise is manyfold. */
static bool has_leapt(const nt_leaps *leaps, double loss)
{
    double rise = loss - leaps->usual_loss;
    return leaps->losses >= SETTLING_STEPS && rise > 8 * leaps->loss_noise &&
           rise > size_of(leaps->usual_loss) / 2 && rise > size_of(leaps->first_loss) / 10;
}

static void learn_loss(nt_leaps *leaps, double loss)
{
    if (!leaps->losses++)
        leaps->first_loss = leaps->usual_loss = loss;
    double weight = greater(1 - MEMORY, 1 / (double)leaps->losses);
    leaps->loss_noise += weight * (size_of(loss - leaps->usual_loss) - leaps->loss_noise);
    leaps->usual_loss += weight * (loss - leaps->usual_loss);
}

static void append_leaps(nt_json *list, const nt_step_leaps *step, bool after_loss_too)
{
    for (const nt_leap *leap = step->items; leap < step->items + step->count; leap++) {
        if (leap->after_loss && !after_loss_too)
            continue;
        nt_json *encoded = nt_json_object();
        nt_json_put_count(encoded, "series", leap->series);
        nt_json_put(encoded, "step", nt_json_count(leap->step));
        nt_json_put_number(encoded, "magnitude", leap->magnitude);
        nt_json_put_number(encoded, "usual", leap->usual);
        nt_json_append(list, encoded);
    }
}

static nt_json *encode_record(const nt_leaps *leaps, uint64_t step, double loss)
{
    nt_json *outputs = nt_json_array();
    append_leaps(outputs, &leaps->previous, true);
    append_leaps(outputs, &leaps->current, false);

    nt_json *record = nt_json_record("leap");
    nt_json_put(record, "step", nt_json_count(step));
    nt_json_put(record, "loss", nt_json_number(loss));
    nt_json_put(record, "usual", nt_json_number(leaps->usual_loss));
    nt_json_put_unless_empty(record, "outputs", outputs);
    return record;
}

nt_json *nt_leaps_end_step(nt_leaps *leaps, uint64_t step, const double *loss)
{
    nt_json *record = NULL;
    if (loss && isfinite(*loss)) {
        if (has_leapt(leaps, *loss) && leaps->written < MAX_RECORDS) {
            record = encode_record(leaps, step, *loss);
            leaps->written++;
        }
        learn_loss(leaps, *loss);
    }
    leaps->previous = leaps->current;
    leaps->current.count = 0;
    return record;
}
