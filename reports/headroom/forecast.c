/* Tells of a site whose range grows steadily towards its format's limit, while there is time.
 *
 * The tracer writes an op each time that its site reaches a new power of two, so the highs come at
 * once, however late in the run. */
#include "reports/headroom/forecast.h"

#include "reports/headroom/headroom.h"

#define LEAST_STEPS 3

/* How near a format's limit growth is worth telling of, and the greatest rise from one high to the
 * next that is still growth and not a jump. fp8 is scaled to its limit on purpose. */
typedef struct {
    double near, steepest;
} watch;

static const watch watched[NT_FORMAT_COUNT] = {
    [NT_FP16] = {0x1p14, 0x1p4},
    [NT_BF16] = {0x1p48, 0x1p32},
    [NT_FP32] = {0x1p48, 0x1p32},
};

/* The site's high from an earlier step, or NULL: in one step a site may run many times. */
static const nt_high *earlier_high(const nt_range_log *log, const nt_high *high)
{
    int64_t step = high->step;
    while (high && high->step >= step)
        high = high->previous ? &log->highs.items[high->previous - 1] : NULL;
    return high;
}

/* The high from which the site has risen to `last`, twice or more and with no jump; or NULL. */
static const nt_high *start_of_growth(const nt_range_log *log, const nt_high *last)
{
    const nt_high *start = last;
    for (int rises = 0; rises < 2 || last->step - start->step < LEAST_STEPS; rises++) {
        const nt_high *earlier = earlier_high(log, start);
        if (!earlier || start->magnitude > watched[last->format].steepest * earlier->magnitude)
            return NULL;
        start = earlier;
    }
    return start;
}

static bool project(const nt_process *process, const nt_high *last, nt_forecast_entry *forecast)
{
    bool is_near = last->magnitude >= watched[last->format].near;
    const nt_high *first = is_near ? start_of_growth(&process->ranges, last) : NULL;
    if (!first)
        return false;
    *forecast = (nt_forecast_entry){
        .process = process,
        .high = *last,
        .share = last->magnitude / nt_format_max(last->format),
        .doubling_steps =
            (double)(last->step - first->step) / log2(last->magnitude / first->magnitude),
    };
    forecast->steps_left = -log2(forecast->share) * forecast->doubling_steps;
    return true;
}

/* The sites after a growing one grow with it, and so do those of other ranks. */
static bool is_news(const nt_forecasts *forecasts, const nt_forecast_entry *forecast)
{
    if (!forecasts->made.count)
        return true;
    const nt_forecast_entry *last = &forecasts->made.items[forecasts->made.count - 1];
    bool is_nearer = 1.4 * -log2(forecast->share) < -log2(last->share);
    return is_nearer || forecast->high.step > 2 * last->high.step;
}

void nt_forecast(nt_forecasts *forecasts, const nt_findings *findings, const nt_process *process,
                 const nt_suppressions *suppressions)
{
    size_t *judged = nt_map_get(&forecasts->judged, (uintptr_t)process);
    if (!judged) {
        judged = XCNEW(size_t);
        nt_map_put(&forecasts->judged, (uintptr_t)process, judged);
    }
    int64_t fault_step = nt_first_fault_step(findings, process);
    while (*judged < process->ranges.highs.count) {
        const nt_high *high = &process->ranges.highs.items[(*judged)++];
        nt_forecast_entry forecast;
        if (high->step < fault_step && high->phase != NT_OPTIMIZER &&
            !nt_follows_loss_scale(high->site, high->phase, high->elements) &&
            project(process, high, &forecast) && is_news(forecasts, &forecast) &&
            !nt_suppression_for(suppressions, high->site, NT_OVERFLOW))
            NT_APPEND(forecasts->made, forecast);
    }
}

static nt_phrase say_steps(double steps)
{
    return steps < 1.5 ? nt_say("step") : nt_say_counted((uint64_t)round(steps), "step");
}

nt_phrase nt_say_forecast(const nt_forecast_entry *forecast)
{
    const nt_high *high = &forecast->high;
    nt_phrase where = nt_say_where(high->site);
    const char *format = nt_format_name(high->format);
    if (forecast->share >= 0.01)
        return nt_say("%s is at %s of %s's limit, doubling about every %s", where.text,
                      nt_say_percent(forecast->share).text, format,
                      say_steps(forecast->doubling_steps).text);
    return nt_say("%s has grown to %s, and at this rate would overflow %s in about %s", where.text,
                  nt_say_number(high->magnitude).text, format,
                  nt_say_counted((uint64_t)ceil(forecast->steps_left), "step").text);
}

void nt_forecasts_free(nt_forecasts *forecasts)
{
    free(forecasts->made.items);
    nt_map_clear(&forecasts->judged, free);
}
